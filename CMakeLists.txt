cmake_minimum_required(VERSION 3.22)
project(whittle VERSION 0.1.0 LANGUAGES C CXX)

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
# GCC 12 reports overlapping copies inside std::string that cannot happen.
add_compile_options(-Wall -Wextra $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

option(WHITTLE_TESTS "Build the tests and benchmarks" OFF)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(git2 REQUIRED IMPORTED_TARGET libgit2>=1.1)
pkg_check_modules(yaml REQUIRED yaml-cpp)
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
# Parsing takes most of a run, and the static library spares it a call through the PLT per character.
find_library(yaml_library NAMES libyaml-cpp.a yaml-cpp HINTS ${yaml_LIBRARY_DIRS} REQUIRED)

include(cmake/embed.cmake)
file(GLOB rule_packs CONFIGURE_DEPENDS rules/*.yaml)
whittle_embed(${PROJECT_BINARY_DIR}/generated/rule_packs.inc ${PROJECT_SOURCE_DIR}/rules ${rule_packs})
file(GLOB_RECURSE templates CONFIGURE_DEPENDS pipelines/*)
whittle_embed(${PROJECT_BINARY_DIR}/generated/templates.inc ${PROJECT_SOURCE_DIR}/pipelines ${templates})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
set(program src/cli/main.cpp src/cli/arguments.cpp)
list(FILTER sources EXCLUDE REGEX "/src/cli/(main|arguments).cpp$")
add_library(whittle_core STATIC ${sources})
target_include_directories(whittle_core PUBLIC src PRIVATE . ${CURL_INCLUDE_DIRS} ${yaml_INCLUDE_DIRS}
  ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(whittle_core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::elf PkgConfig::git2 PkgConfig::lz4 ${yaml_library} PkgConfig::zstd
          Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})

add_executable(whittle ${program})
target_compile_definitions(whittle PRIVATE WHITTLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(whittle PRIVATE whittle_core CLI11::CLI11)

add_subdirectory(recorder)
add_dependencies(whittle whittle-record)

# The recorder looks for its library beside itself.
install(TARGETS whittle whittle-record whittle_record_library RUNTIME DESTINATION bin LIBRARY DESTINATION bin)

if(WHITTLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
