find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
find_package(yaml-cpp REQUIRED)
include(GoogleTest)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(whittle_test_support STATIC ${support})
whittle_unity(whittle_test_support)
target_include_directories(whittle_test_support PUBLIC . ..)
target_link_libraries(whittle_test_support PUBLIC whittle_core whittle_shared PRIVATE yaml-cpp)
target_compile_definitions(whittle_test_support PUBLIC
  WHITTLE_BINARY="$<TARGET_FILE:whittle>" WHITTLE_SOURCE="${PROJECT_SOURCE_DIR}")
add_dependencies(whittle_test_support whittle)

add_executable(whittle_outline lang/print_outline.cpp)
target_link_libraries(whittle_outline PRIVATE whittle_core whittle_shared)
add_dependencies(whittle_test_support whittle_outline)

add_library(whittle_fuzz_targets OBJECT fuzz/targets.cpp fuzz/main.cpp)
target_include_directories(whittle_fuzz_targets PUBLIC . ..)
target_link_libraries(whittle_fuzz_targets PUBLIC whittle_core whittle_shared whittle_recorder_parsers)
if(WHITTLE_FUZZ)
  add_executable(whittle_fuzz)
  target_link_libraries(whittle_fuzz PRIVATE whittle_fuzz_targets -fsanitize=fuzzer)
endif()

# A second copy of the recorder's parsers, which the sanitizers can see.
add_library(whittle_recorder_parsers STATIC ../recorder/runners/junit.cpp ../recorder/containers/command_line.cpp)
target_include_directories(whittle_recorder_parsers PRIVATE ../recorder)
target_link_libraries(whittle_recorder_parsers PRIVATE whittle_expat)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(whittle_tests ${tests})
whittle_unity(whittle_tests)
target_link_libraries(whittle_tests PRIVATE whittle_test_support whittle_fuzz_targets GTest::gtest_main)
target_precompile_headers(whittle_tests PRIVATE <algorithm> <filesystem> <map> <set> <fmt/core.h>
  <gtest/gtest.h> <nlohmann/json.hpp>)
if(NOT WHITTLE_SANITIZE)
  add_dependencies(whittle_tests whittle_packaged)
endif()
gtest_discover_tests(whittle_tests DISCOVERY_MODE PRE_TEST)

# The suites that test the runner inside pytest run again under its older versions, as pytest7.NAME
# and pytest8.NAME. No code that a sanitizer sees depends on the version.
if(NOT WHITTLE_SANITIZE)
  file(GLOB runner_tests single/*_test.cpp recorder/*_test.cpp)
  set(suites "")
  foreach(file IN LISTS runner_tests)
    file(READ ${file} text)
    if(text MATCHES pytest)
      string(REGEX MATCHALL "\nTEST_[FP]\\([A-Za-z0-9]+" found "${text}")
      list(TRANSFORM found REPLACE ".*\\((.*)" "\\1.*:*/\\1.*")
      list(APPEND suites ${found})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES suites)
  list(FILTER suites EXCLUDE REGEX ^RealCompilers)  # they have a Python of their own
  list(FILTER suites EXCLUDE REGEX "Drift|Flaky|Passed|SplitWorkflow")  # these are about the decision
  list(JOIN suites ":" filter)
  foreach(old pytest7 pytest8)
    gtest_discover_tests(whittle_tests DISCOVERY_MODE PRE_TEST TEST_PREFIX ${old}. TEST_FILTER ${filter}
      PROPERTIES ENVIRONMENT WHITTLE_TEST_PYTHON=${old}/bin/python3)
  endforeach()
  # Those that depend on Python's events run on the versions without sys.monitoring too.
  foreach(old python3.10 python3.11)
    gtest_discover_tests(whittle_tests DISCOVERY_MODE PRE_TEST TEST_PREFIX ${old}.
      TEST_FILTER AtImport.*:CheckedPlan.*:FirstToAct.*:LeftState.*:Narrowing.*:Python.*:SharedSeed.*:Unittest.*:*Caches.*
      PROPERTIES ENVIRONMENT WHITTLE_TEST_PYTHON=${old}/bin/python3)
  endforeach()
endif()

file(GLOB benchmarks CONFIGURE_DEPENDS benchmarks/*.cpp)
add_executable(whittle_benchmarks ${benchmarks})
whittle_unity(whittle_benchmarks)
target_link_libraries(whittle_benchmarks PRIVATE whittle_test_support benchmark::benchmark_main)

# The code under test is optimised; the tests themselves only need to compile quickly.
target_compile_options(whittle_tests PRIVATE -O0)
