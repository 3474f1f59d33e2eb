#include <gtest/gtest.h>

#include <array>

#include "base/text.h"
#include "lang/cpp/outline.h"

namespace whittle::lang::cpp {
namespace {

std::string describe(const std::string& text) {
  static constexpr std::array kRoles{"kernel", "device", "host",     "shared",   "prototype",
                                     "macro",  "type",   "constant", "variable", "opaque"};
  const Outline outline = IndexedOutline::parse("a.cpp", text);
  Strings parts;
  for (const Entity& entity : outline.entities) {
    parts.emplace_back(kRoles.at(static_cast<size_t>(entity.role)));
    if (entity.role != Entity::Role::Opaque) parts.back().append(":").append(entity.name());
  }
  return outline.failure.empty() ? join(parts, " ") : outline.failure;
}

size_t edits(const std::string& before, const std::string& after) {
  return edits_between(IndexedOutline::parse("a.cpp", before),
                       IndexedOutline::parse("a.cpp", after))
      .size();
}

TEST(CppOutline, Functions) {
  EXPECT_EQ(describe("namespace a::b { template <int N = (1 > 0), class T = V<V<int>>> __global__ "
                     "void __launch_bounds__(N) k(T* p) {} }"),
            "kernel:k");
  EXPECT_EQ(describe("extern \"C\" { __device__ auto f(int) -> decltype(g(1)) { return 1; } }"),
            "device:f");
  EXPECT_EQ(describe("__host__ __device__ int f() { return 1; } constexpr int g() { return 2; } "
                     "INLINE int h() {}"),
            "shared:f shared:g shared:h");
  EXPECT_EQ(describe("std::function<void(int)> f(int a = {}) noexcept(true) { auto s = \"}\"; char "
                     "c = '{'; }"),
            "host:f");
  EXPECT_EQ(
      describe("A::A() : x{1}, y(2) {} A::~A() {} bool operator<(A, A) {} struct S* make() {}"),
      "host:A host:A host:operator host:make");
}

TEST(CppOutline, Declarations) {
  EXPECT_EQ(describe("constexpr int a = 1; static const float b[2] = {1, 2}; __constant__ int c; "
                     "const int d = f(); R e(1); int g;"),
            "constant:a constant:b constant:c variable:d variable:e variable:g");
  EXPECT_EQ(
      describe("using A = int; typedef void (*B)(int); enum C { x, y }; struct D; int f(int a);"),
      "type:A type:B type:C type:D prototype:f");
  EXPECT_EQ(describe("struct alignas(16) S : B<int> { S() = default; __device__ int "
                     "operator()(int) const { return 1; } int n = 0; };"),
            "device:operator type:S");
}

TEST(CppOutline, UnfamiliarShapesAreOpaque) {
  EXPECT_EQ(describe("TORCH_LIBRARY(ops, m) { m.def(); }\nMAKE(a)\nvoid f() {}\nusing namespace x; "
                     "template void g<int>();"),
            "opaque opaque shared:f opaque opaque");
  EXPECT_EQ(describe("__attribute__((constructor)) void f() {}"), "opaque");
  EXPECT_EQ(describe("#if A\nvoid f() {\n#else\nvoid g() {\n#endif\n}\nvoid h() {}"),
            "opaque opaque host:h");
}

TEST(CppOutline, BrokenTextFails) {
  EXPECT_EQ(describe("void f() {\n"), "line 1: a bracket is never closed");
  EXPECT_EQ(describe("\n/* a"), "line 2: a comment is never closed");
  EXPECT_EQ(describe("#if A\n"), "an #if is never closed");
}

TEST(CppEdits, CommentsAndLayoutAreNoEdit) {
  EXPECT_EQ(edits("int f(){return g(-1);}\n#define A 1",
                  "// note\nint f() {\n  return g( -1 ); /* } */\n}\n#define A \\\n  1 // one"),
            0U);
}

TEST(CppEdits, WhatLooksLikeLayoutButIsNot) {
  EXPECT_GT(edits("int f() { return a - -b; }", "int f() { return a --b; }"), 0U);
  EXPECT_GT(edits("#define F(x) x", "#define F (x) x"), 0U);
  EXPECT_GT(edits("void f() { // a\n g();\n}", "void f() { // a \\\n g();\n}"), 0U);
  EXPECT_GT(edits("auto s = R\"(// a)\";", "auto s = R\"(// b)\";"), 0U);
  EXPECT_GT(edits("#if A\nint a;\n#endif\n", "int a;\n#if A\n#endif\n"), 0U);
  EXPECT_GT(edits("namespace a { void f() {} }", "namespace b { void f() {} }"), 0U);
}

}  // namespace
}  // namespace whittle::lang::cpp
