cmake_minimum_required(VERSION 3.25)
project(consumer C CUDA)
find_package(cuvarargs 0.1 REQUIRED)

add_executable(demo demo.cu)
target_compile_features(demo PRIVATE cuda_std_17)
target_link_libraries(demo PRIVATE cuvarargs::cuvarargs)
add_executable(plain plain.c)
target_link_libraries(plain PRIVATE cuvarargs::cuvarargs)
