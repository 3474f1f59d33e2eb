// A project of GoogleTest cases that say when they run.
#pragma once

#include "support/built.h"

namespace whittle::test {

// Each case prints `RAN` and its name. The words `failed` and `passed` stand for the whole step.
inline Keys outcome_of(const Result& result) {
  Keys names{result.status == 0 ? "passed" : "failed"};
  for (const std::string_view line : lines_of(result.out)) {
    if (const size_t at = line.find("RAN "); at != std::string_view::npos)
      names.emplace(trim(line.substr(at + 4)));
  }
  return names;
}

constexpr const char* kCaseOps = R"(#ifndef BROKEN
#define BROKEN 0
#endif
int twice(int n) { return n + n + BROKEN; }
int square(int n) { return n * n; }
int negate(int n) { return 100 - n; }
int bump(int n) { return n + 17; }
)";

constexpr const char* kCaseHead = R"(#include <gtest/gtest.h>
#include <sys/mman.h>
#include <thread>
int twice(int), square(int), negate(int), bump(int);
#define CASE(suite, name, check) TEST(suite, name) { puts("RAN " #name); EXPECT_TRUE(check); }
)";

inline Files googletest_files(const std::string& cases, const std::string& more_cmake = "") {
  return {{".whittle.yaml", "tests: true\n"},
          {"ops.cpp", kCaseOps},
          {"t.cpp", kCaseHead + cases},
          {"CMakeLists.txt", cmake_lists("find_package(GTest)\nadd_executable(t t.cpp ops.cpp)\n"
                                         "target_link_libraries(t GTest::gtest_main)\n" +
                                         more_cmake)}};
}

}  // namespace whittle::test
