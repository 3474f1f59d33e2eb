# Both parts are mounted into other people's containers, so they need nothing but glibc 2.28.
include(protocol.cmake)
set(python_protocol ${CMAKE_CURRENT_BINARY_DIR}/python/whittle_protocol.py)
whittle_python_protocol(${python_protocol} ${CMAKE_CURRENT_SOURCE_DIR}/protocol.def)
file(GLOB python_part CONFIGURE_DEPENDS python/*.py runners/*/*.py)
whittle_embed(${CMAKE_CURRENT_BINARY_DIR}/python_part.inc ${CMAKE_CURRENT_SOURCE_DIR} ${python_part} ${python_protocol})

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS library/*.c runners/*.c)
add_library(whittle_record_library MODULE ${library_sources})
set_target_properties(whittle_record_library PROPERTIES
  OUTPUT_NAME whittle-record
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
  C_VISIBILITY_PRESET hidden)
target_include_directories(whittle_record_library PRIVATE .)
target_compile_definitions(whittle_record_library PRIVATE _GNU_SOURCE)
# What one file offers another must be in its header, where the test of layers sees who uses it.
target_compile_options(whittle_record_library PRIVATE -Werror=missing-prototypes -Werror=implicit-function-declaration)
# Lazy binding would run the linker inside hooks.
target_link_options(whittle_record_library PRIVATE -Wl,-z,now)
whittle_old_glibc(whittle_record_library)

file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS *.cpp)
add_executable(whittle-record ${program_sources})
whittle_unity(whittle-record)
target_link_libraries(whittle-record PRIVATE ${CMAKE_DL_LIBS} whittle_expat nlohmann_json::nlohmann_json)
target_include_directories(whittle-record PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
# It may run with no config in reach, so it is built with the default pack's checkers.
# CMake runs again when that changes, since the packs are embedded too.
file(READ ../rules/defaults.yaml pack)
string(REGEX MATCH "\ncheckers: \\[[ \n]*([^]]+)" checkers "${pack}")
string(REGEX REPLACE "[, \n]+" " " checkers "${CMAKE_MATCH_1}")
target_compile_definitions(whittle-record PRIVATE WHITTLE_VERSION="${PROJECT_VERSION}" WHITTLE_CHECKERS="${checkers}")
target_link_options(whittle-record PRIVATE ${whittle_static_runtime})
whittle_old_glibc(whittle-record)
add_dependencies(whittle-record whittle_record_library)
