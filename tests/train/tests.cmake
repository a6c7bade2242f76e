add_executable(library_example ${PROJECT_SOURCE_DIR}/docs/example/main.cpp)
target_link_libraries(library_example PRIVATE convnet::convnet)
add_test(NAME LibraryExample.LearnsTheSample COMMAND library_example)
set_tests_properties(LibraryExample.LearnsTheSample PROPERTIES
                     PASS_REGULAR_EXPRESSION "\naccuracy +9[0-9]\\.")
