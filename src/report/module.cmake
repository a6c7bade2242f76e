# Style sheets and scripts are compiled in, so that every page is one file.
function(convnet_embed_assets header)
  set(code "#pragma once\n#include <string_view>\nnamespace convnet::report::assets {\n")
  file(GLOB assets CONFIGURE_DEPENDS src/report/assets/*)
  foreach(asset IN LISTS assets)
    get_filename_component(name ${asset} NAME)
    string(MAKE_C_IDENTIFIER ${name} name)
    file(READ ${asset} text)
    string(APPEND code "constexpr std::string_view ${name} = R\"asset(${text})asset\";\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
  file(CONFIGURE OUTPUT ${header} CONTENT "@code@}\n" @ONLY)
endfunction()

find_package(Boost REQUIRED CONFIG)
convnet_embed_assets(${PROJECT_BINARY_DIR}/generated/report_assets.h)
convnet_module(report)
target_include_directories(convnet_report PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(convnet_report PRIVATE Boost::headers)
convnet_optimise_lightly(report)

# Only the demo loads the HTTP library, which brings TLS libraries that would slow every start.
pkg_check_modules(convnet_httplib REQUIRED IMPORTED_TARGET cpp-httplib)
cmake_language(DEFER CALL target_link_libraries convnet-demo PRIVATE PkgConfig::convnet_httplib)
