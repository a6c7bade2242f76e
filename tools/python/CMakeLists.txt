# The extension, and the package around it as the install component `python`.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.12 REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
nanobind_add_module(convnet_python NB_SUPPRESS_WARNINGS NB_DOMAIN convnet ${sources})
target_link_libraries(convnet_python PRIVATE convnet_cli)
# Other extensions bring their own fmt, JSON and oneDNN, so only the module's entry is exported.
target_link_options(convnet_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(convnet_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH_USE_LINK_PATH ON)

set(in_package COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS convnet_python LIBRARY DESTINATION convnet ${in_package})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/experiments DESTINATION convnet ${in_package})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/data/mnist-sample DESTINATION convnet/data ${in_package})
install(FILES ${PROJECT_SOURCE_DIR}/data/README.md DESTINATION convnet/data ${in_package})
# pip takes these from pyproject.toml, which lets an editable install leave them where they are.
if(NOT SKBUILD)
  install(DIRECTORY convnet DESTINATION . ${in_package} PATTERN __pycache__ EXCLUDE)
endif()
