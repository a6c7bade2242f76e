target_include_directories(io_test SYSTEM PRIVATE ${STB_INCLUDE_DIR})
