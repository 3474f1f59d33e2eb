#include <gtest/gtest.h>

#include "support/gpu_project.h"

namespace whittle::test {
namespace {

// One step for each kernel, and `idle`, which launches none of this object's and runs only when
// kernel launches can prove nothing.
class Kernels : public testing::Test {
 protected:
  void build(const std::string& header, const std::string& source,
             const std::map<std::string, std::string>& symbols, const std::string& other = "") {
    KernelEvidence evidence{{{"k.cu", {}, {"k.cuh"}}, {"other.cu", {"_Z4idlev"}, {}}},
                            {{"idle", {"_Z4idlev"}}}};
    std::string steps = "- {key: idle, command: t, if_changed: '*.cu*'}\n";
    for (const auto& [key, symbol] : symbols) {
      steps += "- {key: " + key + ", command: t, if_changed: '*.cu*'}\n";
      evidence.objects[key == "far" ? 1 : 0].symbols.push_back(symbol);
      evidence.launched[key] = {symbol};
    }
    repo.base = repo.commit({{kPipelineFile, steps},
                             {"k.cuh", header},
                             {"k.cu", "#include \"k.cuh\"\n" + source},
                             {"other.cu", "__global__ void idle() {}\n" + other}});
    evidence.publish(repo);
  }

  Sandbox repo{{}};
};

TEST_F(Kernels, TemplatesNamespacesAndOverloads) {
  build("", R"(namespace a { template <class T> __global__ void fill(T* v) { *v = 11; } }
namespace b { namespace { __global__ void fill(float* v) { *v = 22; } } }
__global__ void over(int* v) { *v = 33; }
__global__ void over(float* v) { *v = 44; }
extern "C" __global__ void plain(int* v) { *v = 55; })",
        {{"af", "_ZN1a4fillIfEEvPT_"},
         {"ai", "_ZN1a4fillIiEEvPT_"},
         {"b", "_ZN1b35_GLOBAL__N__fab1cefc_4_k_cu__Z2kaPf4fillEPf"},
         {"oi", "_Z4overPi"},
         {"of", "_Z4overPf"},
         {"c", "plain"}});
  EXPECT_EQ(repo.runs_for("k.cu", "11", "12"), (Keys{"af", "ai"}));
  EXPECT_EQ(repo.runs_for("k.cu", "22", "23"), Keys{"b"});
  EXPECT_EQ(repo.runs_for("k.cu", "33", "34"), (Keys{"oi", "of"}));
  EXPECT_EQ(repo.runs_for("k.cu", "55", "56"), Keys{"c"});
  EXPECT_EQ(repo.runs_for("k.cu", "*v = 55;", "*v = 55; /* note */"), Keys{});
}

TEST_F(Kernels, HelpersMacrosConstantsAndTypesReachTheirUsers) {
  build(R"(#define DINLINE __device__ __forceinline__
constexpr int kTile = 32;
#define TWICE(x) (2 * (x))
struct Pair { int first; };
DINLINE int inner() { return kTile + 11; }
DINLINE int op_neg(int x) { return -x; })",
        R"(#define APPLY(name) op_##name(1)
static __device__ int outer() { return inner(); }
__global__ void a(int* v) { *v = outer(); }
__global__ void b(int* v) { *v = TWICE(*v); }
__global__ void c(int* v) { Pair p{}; *v = p.first + APPLY(neg); })",
        {{"a", "_Z1aPi"}, {"b", "_Z1bPi"}, {"c", "_Z1cPi"}});
  EXPECT_EQ(repo.runs_for("k.cuh", "11", "12"), Keys{"a"});
  EXPECT_EQ(repo.runs_for("k.cuh", "32", "64"), Keys{"a"});
  EXPECT_EQ(repo.runs_for("k.cuh", "2 *", "3 *"), Keys{"b"});
  EXPECT_EQ(repo.runs_for("k.cuh", "int first", "char first"), Keys{"c"});
  EXPECT_EQ(repo.runs_for("k.cuh", "-x", "~x"), Keys{"c"});
}

TEST_F(Kernels, FunctorsAndLambdasReachTheKernelsTheyArePassedTo) {
  build("", R"(struct Relu { __device__ int operator()(int x) const { return x + 11; } };
struct Gelu { __device__ int operator()(int x) const { return x + 22; } };
static __device__ int bias() { return 33; }
template <class F> __global__ void map(F f) { f(1); }
void run() { map<<<1, 1>>>(Relu()); map<<<1, 1>>>(Gelu()); }
void shift() { map<<<1, 1>>>([] __device__(int) { return bias(); }); })",
        {{"relu", "_Z3mapI4ReluEvT_"},
         {"gelu", "_Z3mapI4GeluEvT_"},
         {"shift", "_Z3mapIZ5shiftvEUliE_EvT_"}});
  EXPECT_EQ(repo.runs_for("k.cu", "11", "12"), Keys{"relu"});
  EXPECT_EQ(repo.runs_for("k.cu", "33", "34"), Keys{"shift"});
}

TEST_F(Kernels, CallsThatNoNameRevealsReachEveryKernelOfTheObject) {
  build("", R"(struct V { int n; };
__device__ V operator+(V a, V) { return {a.n + 11}; }
static __device__ int pointed() { return 22; }
__device__ int (*table[])() = {pointed};
static __device__ int hidden() { return 33; }
#define MAKE(name) __global__ void name() { hidden(); }
MAKE(made)
__global__ void a(int (*f)()) { f(); })",
        {{"a", "_Z1aPFivE"}, {"made", "_Z4madev"}});
  for (const char* number : {"11", "22", "33"})
    EXPECT_EQ(repo.runs_for("k.cu", number, "99"), (Keys{"a", "made"})) << number;
}

TEST_F(Kernels, ChildKernelsAndRelocatableCallsReachTheirCallers) {
  build("", R"(__device__ int shared_helper() { return 11; }
__global__ void child(int* v) { *v = 22; }
__global__ void parent(int* v) { child<<<1, 1>>>(v); })",
        {{"child", "_Z5childPi"}, {"parent", "_Z6parentPi"}, {"far", "_Z3farv"}},
        "extern __device__ int shared_helper();\n__global__ void far() { shared_helper(); }");
  EXPECT_EQ(repo.runs_for("k.cu", "11", "12"), Keys{"far"});
  EXPECT_EQ(repo.runs_for("k.cu", "22", "23"), (Keys{"child", "parent"}));
}

TEST_F(Kernels, IndirectRoutesToASecondKernel) {
  struct Case {
    std::string source, from, to;
  };
  const std::string a = "\n__global__ void a() { h(); }\n";
  const std::vector<Case> cases{
      {"__device__ int h(); __global__ void b() {}\nvoid go() { b<<<1, 1>>>(); }",
       "void go() { b<<<1, 1>>>(); }", "namespace { void go() { b<<<1, 1>>>(); } }"},
      {"#include <lib.h>\n#define LIB_X 1\n__device__ int h() { return LIB_X; }\n__global__ void "
       "b() { LIB_F(); }",
       "X 1", "X 2"},
      {"#define ON 0\nstatic __device__ void h() {\n#if ON\n#define N 2\n#endif\n}\n__global__ "
       "void b() { N; }",
       "ON 0", "ON 1"},
      {"static __device__ void swap(P&, P&) { 11; }\nstatic __device__ void h() { swap(x, y); "
       "}\n__global__ void b() { reverse(); }",
       "11", "12"},
      {"static __device__ int h() { return 11; }\n__device__ int f(int k = h());\n__global__ void "
       "b() { f(); }",
       "11", "12"},
      {"constexpr int A = 1, B{11};\nstatic __device__ int h() { return A; }\n__global__ void b() "
       "{ B; }",
       "11", "12"},
      {"struct S { friend __device__ int f(V) { return 11; } };\nstatic __device__ S h() "
       "{}\n__global__ void b() { f(v); }",
       "11", "12"},
      {"#define dev __device__\n#define fn dev inline\nstatic __device__ int h() { return 11; "
       "}\nfn int w() { return h(); }\n__global__ void b() { w(); }",
       "11", "12"},
      {"#define GO(k) k<<<1, 1>>>()\n__global__ void b() { GO(a); }", "h();", "h(); h();"}};
  for (const auto& [source, from, to] : cases) {
    build("", source + a, {{"a", "_Z1av"}, {"b", "_Z1bv"}});
    EXPECT_TRUE(repo.runs_for("k.cu", from, to).contains("b")) << source;
  }
}

TEST_F(Kernels, HostCodeAndWhatCannotBeFollowedExcuseNobody) {
  build(
      "constexpr int kBlock = 128;\n#define LIBRARY_SWITCH 77\ntemplate <> struct lib::Traits<int> "
      "{ int n = 88; };",
      R"(__global__ void a(int* v) { *v = 11; }
__host__ __device__ int both() { return 22; }
void launch(int* v) { a<<<33, kBlock>>>(v); }
static int registered = add(44);
#if VERSION > 55
#endif
)",
      {{"a", "_Z1aPi"}});
  for (const char* number : {"22", "33", "44", "55"})
    EXPECT_EQ(repo.runs_for("k.cu", number, "99"), (Keys{"a", "idle"})) << number;
  for (const char* number : {"128", "77", "88"})
    EXPECT_EQ(repo.runs_for("k.cuh", number, "99"), (Keys{"a", "idle"})) << number;
  EXPECT_EQ(repo.runs_for("k.cu", "11; }", "11;"), (Keys{"a", "idle"}));
  EXPECT_EQ(repo.runs_for({{"k.cuh", std::nullopt}}), (Keys{"a", "idle"}));
}

}  // namespace
}  // namespace whittle::test
