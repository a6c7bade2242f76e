# Shortens CI's builds and its tests under the sanitizers. CMake reads it as CMAKE_PROJECT_INCLUDE.
# clang-tidy works without it, and so finds the missing includes that a precompiled header hides.

# GCC takes a precompiled header only with the options that it was made with.
function(convnet_reuse_header owner)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE -fPIC -Wno-error=invalid-pch)
    target_precompile_headers(${target} REUSE_FROM ${owner})
    get_target_property(folder ${target} SOURCE_DIR)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
      get_source_file_property(options ${source} DIRECTORY ${folder} COMPILE_OPTIONS)
      if(options)
        set_source_files_properties(${source} DIRECTORY ${folder}
                                    PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
      endif()
    endforeach()
  endforeach()
endfunction()

# Parsing these is a third of the work on most files.
function(convnet_precompile_headers)
  set(headers <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <numeric> <set> <span>
              <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
  add_library(common_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(common_headers PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
  target_precompile_headers(common_headers PRIVATE ${headers})
  # The others have options of their own.
  set(parts data model train cli)
  if(CONVNET_SANITIZE)
    list(APPEND parts config doctor report sweep)
  else()
    list(APPEND parts io)
  endif()
  list(TRANSFORM parts PREPEND convnet_)
  get_target_property(commands convnet_commands MANUALLY_ADDED_DEPENDENCIES)
  convnet_reuse_header(common_headers ${parts} ${commands})

  target_precompile_headers(test_support PRIVATE ${headers} <gmock/gmock.h>)
  get_directory_property(tests DIRECTORY tests BUILDSYSTEM_TARGETS)
  list(FILTER tests INCLUDE REGEX "_test$")
  convnet_reuse_header(test_support ${tests})
endfunction()

function(convnet_speed_up_sanitized_tests)
  # The tests spend their time in these modules. In the others it would only slow the build.
  foreach(module core engine eval predict)
    target_compile_options(convnet_${module} PRIVATE -O1)
  endforeach()
  # UBSan's checks of each pointer double the time to build and to run, and AddressSanitizer sees
  # most of what they do. The parsers in io, which cast bytes, keep them.
  foreach(folder . tools tests)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    list(REMOVE_ITEM targets convnet_io)
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      if(NOT type STREQUAL UTILITY)
        target_compile_options(${target} PRIVATE
                               -fno-sanitize=null,alignment,vptr,pointer-overflow,object-size)
      endif()
    endforeach()
  endforeach()
  # Only this processor's kernels would run.
  target_compile_options(convnet_engine PRIVATE -march=native -DHWY_COMPILE_ONLY_STATIC)
endfunction()

cmake_language(DEFER CALL convnet_precompile_headers)
if(CONVNET_SANITIZE)
  cmake_language(DEFER CALL convnet_speed_up_sanitized_tests)
  # The sanitizers' tables take GNU ld seconds for each program, and are slow to relocate.
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -fuse-ld=lld -no-pie")
endif()
