find_package(Boost REQUIRED CONFIG COMPONENTS program_options)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(convnet_cli STATIC ${cli_sources})
target_include_directories(convnet_cli PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(convnet_cli PUBLIC convnet Boost::program_options)

# Each source file in this folder is the command of the same name.
add_custom_target(convnet_commands)
file(GLOB mains CONFIGURE_DEPENDS *.cpp)
foreach(main IN LISTS mains)
  get_filename_component(command ${main} NAME_WE)
  add_executable(${command} ${main})
  target_link_libraries(${command} PRIVATE convnet_cli)
  add_dependencies(convnet_commands ${command})
  install(TARGETS ${command})
endforeach()
include(cmake/manual.cmake)

if(CONVNET_PYTHON)
  add_subdirectory(python)
endif()
