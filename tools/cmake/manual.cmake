# The commands' man pages and bash completion, as the install component `manual`.
include(GNUInstallDirs)

get_target_property(commands convnet_commands MANUALLY_ADDED_DEPENDENCIES)
list(JOIN commands " " command_names)
target_compile_definitions(convnet_cli PRIVATE CONVNET_COMMANDS="${command_names}")

set(completion ${PROJECT_BINARY_DIR}/completion.bash)
configure_file(${PROJECT_SOURCE_DIR}/tools/cli/completion.sh ${completion} @ONLY)
foreach(command IN LISTS commands)
  # bash-completion loads the file that has the command's name.
  install(FILES ${completion} RENAME ${command} COMPONENT manual
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()

# Each command writes its own page, and these builds' commands may not run where they are built.
if(CMAKE_CROSSCOMPILING OR CONVNET_SANITIZE)
  return()
endif()
# man looks in share/man beside each folder on PATH.
set(pages ${PROJECT_BINARY_DIR}/share/man/man1)
foreach(command IN LISTS commands)
  set(page ${pages}/${command}.1)
  add_custom_command(TARGET ${command} POST_BUILD BYPRODUCTS ${page} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${pages}
                     COMMAND ${command} --man > ${page})
  install(FILES ${page} COMPONENT manual DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endforeach()
