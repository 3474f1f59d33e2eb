cmake_minimum_required(VERSION 3.22)
project(kernels LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(ROCM "Build for ROCm; the C++ compiler must be hipcc" OFF)

file(GLOB kernels CONFIGURE_DEPENDS src/*.cu)
file(GLOB headers CONFIGURE_DEPENDS src/*.cuh)

if(ROCM)
  find_package(Python3 REQUIRED)
  set(hip ${PROJECT_BINARY_DIR}/hip)
  list(TRANSFORM kernels REPLACE "^.*/([^/]*)\\.cu$" "${hip}/\\1.hip.cpp" OUTPUT_VARIABLE sources)
  list(TRANSFORM headers REPLACE "^.*/" "${hip}/" OUTPUT_VARIABLE hip_headers)
  add_custom_command(
    OUTPUT ${sources} ${hip_headers}
    COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/hipify.py ${hip} ${kernels} ${headers}
    DEPENDS tools/hipify.py ${kernels} ${headers})
else()
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 17)
  set(sources ${kernels})
endif()

add_library(ops SHARED ${sources})
target_include_directories(ops PUBLIC include)

add_executable(test_ops tests/test_ops.cpp)
target_link_libraries(test_ops PRIVATE ops)
