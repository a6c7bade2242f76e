cmake_minimum_required(VERSION 4.4)
project(convnet VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A multithreaded CPU research tool for fully convolutional networks")

option(CONVNET_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CONVNET_PYTHON "Build the Python package; pip does this" OFF)
option(CONVNET_WERROR "Treat compiler warnings as errors" OFF)
option(CONVNET_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "convnet needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is "
                      "${CMAKE_CXX_COMPILER_VERSION}. Name another with CXX, in a new build folder.")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no C++ modules here, and scanning for them would rule out unity builds.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-math-errno
                    $<$<BOOL:${CONVNET_WERROR}>:-Werror>)
# Each command loads only the shared libraries it calls, which shortens its start.
add_link_options(LINKER:--as-needed)
if(CONVNET_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(convnet STATIC)
add_library(convnet::convnet ALIAS convnet)
target_compile_features(convnet PUBLIC cxx_std_23)
target_include_directories(convnet PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:include>)
target_link_libraries(convnet PUBLIC fmt::fmt nlohmann_json::nlohmann_json)

# Compiles src/<name>/ into the library, as target convnet_<name>, with the given libraries.
function(convnet_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  add_library(convnet_${name} OBJECT ${sources})
  target_include_directories(convnet_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include
                                                     ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(convnet_${name} PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${ARGN})
  target_sources(convnet PRIVATE $<TARGET_OBJECTS:convnet_${name}>)
  target_link_libraries(convnet PRIVATE ${ARGN})
endfunction()

# For modules whose time goes to the engine or to libraries, where more would only slow the build.
function(convnet_optimise_lightly name)
  target_compile_options(convnet_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# Imported targets are visible from their own folder down, so modules are included, not added.
file(GLOB modules CONFIGURE_DEPENDS src/*/module.cmake)
foreach(module IN LISTS modules)
  include(${module})
endforeach()

add_subdirectory(tools)
include(tools/cmake/install.cmake)
if(CONVNET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
