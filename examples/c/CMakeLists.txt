cmake_minimum_required(VERSION 3.21)
project(apply_example LANGUAGES C)

# From an installed tree: give its folder as CMAKE_PREFIX_PATH.
find_package(annx REQUIRED)

add_executable(apply apply.c)
target_link_libraries(apply PRIVATE annx::shared)

add_executable(apply_static apply.c)
target_link_libraries(apply_static PRIVATE annx::static)
