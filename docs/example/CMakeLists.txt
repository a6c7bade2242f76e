cmake_minimum_required(VERSION 4.4)
project(digits CXX)

find_package(convnet REQUIRED)
add_executable(digits main.cpp)
target_link_libraries(digits PRIVATE convnet::convnet)
