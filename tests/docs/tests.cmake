# Under the sanitizers its hundreds of runs would take many minutes, on paths that others cover.
if(NOT CONVNET_SANITIZE)
  add_test(NAME Docs.EveryCommandRuns
           COMMAND ${CMAKE_CURRENT_LIST_DIR}/run-commands.sh ${PROJECT_BINARY_DIR}/bin)
  set_tests_properties(Docs.EveryCommandRuns PROPERTIES TIMEOUT 600 COST 100)
endif()

add_dependencies(docs_test convnet_commands)
target_compile_definitions(docs_test PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}")
