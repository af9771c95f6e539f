cmake_minimum_required(VERSION 3.21)
project(instance_norm_example LANGUAGES CXX)

# As part of another project, armnn_py needs neither Python nor pybind11.
add_subdirectory(../.. armnn_py)

add_executable(instance_norm instance_norm.cpp)
target_link_libraries(instance_norm PRIVATE armnn_py::core)
