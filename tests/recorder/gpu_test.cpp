// Stand-ins take the place of a GPU's driver here. tests/gpu/check.py runs on a real one.
#include <gtest/gtest.h>

#include "support/recorded.h"

namespace whittle::test {
namespace {

// Every handle is the same address in turn, and there is no call that names one.
constexpr const char* kStandIn = R"(
#include <string.h>
static char slots[8];
#define GET(f) int f(void** out, long slot, const char* name) { *out = slots + slot; return 0; }
#define NOTHING(f) int f() { return 0; }
GET(cuModuleGetFunction) GET(hipModuleGetFunction)
NOTHING(cuLaunchKernel) NOTHING(cuLaunchKernel_ptsz) NOTHING(cuLaunchKernelEx) NOTHING(cuLaunchCooperativeKernel)
NOTHING(cuModuleUnload) NOTHING(cuGraphAddKernelNode_v2) NOTHING(cuGraphAddNode_v2) NOTHING(cuLaunchTomorrow)
NOTHING(__hipRegisterFunction) NOTHING(hipLaunchKernel_spt) NOTHING(hipDrvLaunchKernelEx) NOTHING(hipGraphAddKernelNode)
int hipModuleLaunchKernel(void* f, int a, int b, int c, int d, int e, int g, int h, long i, long j, long last) { return last; }
int hipGetFuncBySymbol(void** out, void* symbol) { *out = slots + 7; return 0; }
static int hidden() { return 0; }
int cuGetProcAddress_v2(const char* name, void** out) { *out = hidden; return 0; }
int hipGetProcAddress(const char* name, void** out) { *out = hidden; return 0; }
)";

class StandIn : public testing::Test {
 protected:
  void launch(const std::string& body) {
    repo.write(
        {{"../lib.c", kStandIn},
         {"../main.c", "#include <dlfcn.h>\ntypedef int (*F)();\nint main() { void *f, *g; F p;\n" +
                           body + "\nreturn 0; }"}});
    repo.must(
        "cd .. && cc -std=gnu89 -w -shared -fPIC lib.c -o libgpu.so && cc -std=gnu89 -w -fno-plt "
        "main.c -L. -lgpu -Wl,-rpath,$PWD -o main");
    EXPECT_EQ(repo.record("a", "../main").status, 0);
  }

  Recorded repo{{{"a", ""}}, {}};
};

TEST_F(StandIn, CudaLaunchesAreSeenByEveryRoute) {
  launch(R"(
#define NEXT(name) cuModuleUnload(0); cuModuleGetFunction(&f, 0L, name);
NEXT("linked") cuLaunchKernel(f);
NEXT("per_thread") cuLaunchKernel_ptsz(f);
NEXT("dlsym") ((F)dlsym(dlopen("libgpu.so", RTLD_NOW), "cuLaunchCooperativeKernel"))(f);
NEXT("looked_up") cuGetProcAddress_v2("cuLaunchKernelEx", &p, 13000); p(0L, f);
NEXT("node") { void* node[9] = {0}; node[7] = f; cuGraphAddKernelNode_v2(0L, 0L, 0L, 0L, node); }
NEXT("any_node") { void* node[32] = {0}; node[2] = f; cuGraphAddNode_v2(0L, 0L, 0L, 0L, 0L, node); }
NEXT("never"))");
  EXPECT_EQ(repo.records('C'),
            (Keys{"linked", "per_thread", "dlsym", "looked_up", "node", "any_node"}));
  EXPECT_EQ(repo.records('!'), Keys{});
}

TEST_F(StandIn, HipLaunchesAreSeenByEveryRoute) {
  launch(R"(
__hipRegisterFunction(0L, &f, "registered", "registered"); hipLaunchKernel_spt(&f);
__hipRegisterFunction(0L, &g, "by_hand", "by_hand"); hipGetFuncBySymbol(&g, &g);
if (hipModuleLaunchKernel(g, 1, 2, 3, 4, 5, 6, 7, 8L, 9L, 42L) != 42) return 1;
hipModuleGetFunction(&f, 1L, "looked_up"); hipGetProcAddress("hipDrvLaunchKernelEx", &p); p(0L, f);
hipModuleGetFunction(&f, 2L, "node"); { void* node[9] = {0}; node[3] = f; hipGraphAddKernelNode(0L, 0L, 0L, 0L, node); })");
  EXPECT_EQ(repo.records('A'), (Keys{"registered", "by_hand", "looked_up", "node"}));
}

TEST_F(StandIn, UnknownRoutesAndHandlesSpoilTheRecording) {
  launch("cuLaunchTomorrow(0L); cuLaunchKernel(&f);");
  EXPECT_EQ(repo.records('!').size(), 2U);
  EXPECT_TRUE(repo.collect().starts_with("0 of 1"));
}

// Without a GPU the launch itself fails, but it passes through the real runtime's entry point.
TEST(HipRuntime, RegisteredKernelsAreNamed) {
  const Recorded repo(
      {{"a", ""}},
      {{"k.cpp",
        "#include <hip/hip_runtime.h>\n__global__ void used() {}\n__global__ void idle() {}\n"
        "int main() { (void)hipLaunchKernel((void*)used, 1, 1, nullptr, 0, nullptr); }\n"}});
  repo.must("hipcc --offload-arch=gfx90a k.cpp -o ../k");
  repo.record("a", "../k");
  EXPECT_EQ(repo.records('A'), Keys{"_Z4usedv"});
}

}  // namespace
}  // namespace whittle::test
