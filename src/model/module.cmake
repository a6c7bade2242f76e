find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
convnet_module(model)
target_include_directories(convnet_model SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
