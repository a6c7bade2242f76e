find_package(ICU REQUIRED COMPONENTS uc)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
pkg_check_modules(convnet_codecs REQUIRED IMPORTED_TARGET libexif libisal libxxhash libzip
  libarchive>=3.4)
convnet_module(io ICU::uc JPEG::JPEG PNG::PNG PkgConfig::convnet_codecs)
# pip's prefix is a temporary folder, which anyone could make again.
set(installed $<IF:$<BOOL:${SKBUILD}>,/usr/local,${CMAKE_INSTALL_PREFIX}>)
target_compile_definitions(convnet_io PRIVATE
  CONVNET_CHECKOUT="${PROJECT_SOURCE_DIR}"
  CONVNET_INSTALLED="${installed}/share/convnet")
include(${CMAKE_CURRENT_LIST_DIR}/codecs/codecs.cmake)
