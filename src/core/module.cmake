find_package(OpenMP REQUIRED COMPONENTS CXX)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
convnet_module(core OpenMP::OpenMP_CXX)
target_include_directories(convnet_core SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
set_source_files_properties(src/core/version.cpp PROPERTIES COMPILE_DEFINITIONS
                            CONVNET_VERSION="${PROJECT_VERSION}")
