cmake_minimum_required(VERSION 3.22)
project(whittle VERSION 3.0.0 LANGUAGES C CXX
  DESCRIPTION "Prints a CI pipeline with only the steps that a change can affect")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# GCC 12 reports overlapping copies inside std::string that cannot happen, and Clang a deprecated
# call inside GCC's std::stable_sort.
add_compile_options(-Wall -Wextra $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
  $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

option(WHITTLE_TESTS "Build the tests and benchmarks" OFF)
option(WHITTLE_SANITIZE "Build all but the recorder with ASan and UBSan" OFF)
option(WHITTLE_FUZZ "Also build whittle_fuzz; needs Clang, WHITTLE_TESTS and WHITTLE_SANITIZE" OFF)

include(cmake/embed.cmake)
include(cmake/libraries.cmake)
include(cmake/old_glibc.cmake)
include(cmake/unity.cmake)

# It runs inside other people's programs, where a sanitizer cannot follow.
add_subdirectory(recorder)

if(WHITTLE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
    $<$<BOOL:${WHITTLE_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB rule_packs CONFIGURE_DEPENDS rules/*.yaml)
whittle_embed(${PROJECT_BINARY_DIR}/generated/rule_packs.inc ${PROJECT_SOURCE_DIR}/rules ${rule_packs})
file(GLOB_RECURSE templates CONFIGURE_DEPENDS pipelines/*)
whittle_embed(${PROJECT_BINARY_DIR}/generated/templates.inc ${PROJECT_SOURCE_DIR}/pipelines ${templates}
  ${PROJECT_SOURCE_DIR}/action.yml)

file(GLOB audit CONFIGURE_DEPENDS tools/audit/*.py)
whittle_embed(${PROJECT_BINARY_DIR}/generated/audit.inc ${PROJECT_SOURCE_DIR}/tools/audit ${audit})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
set(program src/cli/main.cpp src/cli/arguments.cpp)
list(FILTER sources EXCLUDE REGEX "/src/cli/(main|arguments).cpp$")
add_library(whittle_core STATIC ${sources})
whittle_unity(whittle_core)
target_include_directories(whittle_core PUBLIC src PRIVATE . ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(whittle_core PUBLIC whittle_headers)
target_precompile_headers(whittle_core PRIVATE <algorithm> <filesystem> <functional> <map> <memory>
  <optional> <set> <unordered_map> <fmt/core.h> <nlohmann/json.hpp>)

add_library(whittle_program OBJECT ${program})
target_compile_definitions(whittle_program PRIVATE WHITTLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(whittle_program PRIVATE whittle_core CLI11::CLI11)

add_executable(whittle)
target_link_libraries(whittle PRIVATE whittle_program whittle_core whittle_shared)
add_dependencies(whittle whittle-record)

include(cmake/package.cmake)

if(WHITTLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
