#include <gtest/gtest.h>

#include <random>

#include "base/bytes.h"
#include "base/compress.h"
#include "base/files.h"
#include "build/buildmap/device_code.h"
#include "build/buildmap/elf.h"
#include "build/buildmap/ninja.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

using buildmap::read_object;

constexpr const char* kSource = R"(
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
template <class T> __global__ void fill(T* v) { *v = 1; }
static __global__ void local(float* v) { *v = 2; }
namespace { __global__ void hidden(float* v) { *v = 3; } }
extern "C" __global__ void plain(float* v) { *v = 4; }
void go(float* v) { fill<<<1, 1>>>(v); local<<<1, 1>>>(v); hidden<<<1, 1>>>(v); }
)";

constexpr const char* kClangHip =
    "clang++-19 -x hip -O1 --rocm-path=/usr --rocm-device-lib-path=$(echo "
    "/usr/lib/*/amdgcn/bitcode) --offload-arch=gfx90a ";

std::string compiled(const std::string& compiler) {
  const Sandbox repo(Files{{"k.cu", kSource}});
  repo.must(compiler + " -c k.cu -o k.o");
  return read_file(repo.root + "/k.o");
}

std::string section(const std::string& object, std::string_view name) {
  for (const auto& found : buildmap::ElfFile(object).sections()) {
    if (found.name == name) return std::string(found.bytes);
  }
  throw Error("no such section");
}

Keys kernels(const std::string& local) {
  return {"_Z4fillIfEvPT_", local, "_ZN12_GLOBAL__N_16hiddenEPf", "plain"};
}

class CudaObject : public testing::TestWithParam<const char*> {};

TEST_P(CudaObject, HasTheSameKernelsInEveryForm) {
  const auto code = read_object(compiled(std::string("nvcc ") + GetParam()));
  EXPECT_EQ(code.backend, "cuda");
  EXPECT_EQ(code.kernels, kernels("_Z5localPf"));
}

INSTANTIATE_TEST_SUITE_P(
    Forms, CudaObject,
    testing::Values(
        "-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90 -no-compress",
        "-gencode=arch=compute_90,code=compute_90", "-arch=sm_90 -Xfatbin=-compress-all",
        "-arch=sm_90 --compress-mode=speed -Xfatbin=-compress-all", "-arch=sm_90 -rdc=true"));

class HipObject : public testing::TestWithParam<const char*> {};

TEST_P(HipObject, HasTheSameKernelsInEveryForm) {
  const auto code = read_object(compiled(std::string(kClangHip) + GetParam()));
  EXPECT_EQ(code.backend, "rocm");
  EXPECT_EQ(code.kernels, kernels("_ZL5localPf"));
}

INSTANTIATE_TEST_SUITE_P(Forms, HipObject,
                         testing::Values("--offload-arch=gfx1030", "--offload-compress",
                                         "-fgpu-rdc"));

// No compiler here writes versions 1 and 3, so a real bundle is wrapped in each header.
TEST(Bundle, EachCompressedVersionAndMethod) {
  const std::string plain = section(compiled(kClangHip), ".hip_fatbin");
  for (const unsigned version : {1, 2, 3}) {
    for (const unsigned method : {0, 1}) {
      const std::string packed = method == 1 ? zstd(plain) : gzip(plain);
      const size_t width = version == 3 ? 8 : 4;
      ByteWriter out;
      out.raw("CCOB");
      out.fixed(version, 2);
      out.fixed(method, 2);
      if (version > 1) out.fixed(16 + 2 * width + packed.size(), width);
      out.fixed(plain.size(), width);
      out.fixed(0, 8);
      buildmap::DeviceCode code;
      buildmap::read_bundles(out.bytes() + packed + std::string(100, '\0'), code);
      EXPECT_EQ(code.kernels, kernels("_ZL5localPf")) << version << method;
    }
  }
}

TEST(LargeCubin, ItsFrontGivesTheSameKernelsAsAllOfIt) {
  std::string source = "__device__ __noinline__ float helper(float x) { return sinf(x); }\n";
  for (int i = 0; i < 40; ++i)
    source += "__global__ void k" + std::to_string(i) +
              "(float* v) {\n#pragma unroll\nfor (int i = 0; i < 200; ++i) v[i] = v[i + 1] * v[i] "
              "+ 1;\n*v = helper(*v); }\n";
  const Sandbox repo(Files{{"k.cu", source}});
  const auto with = [&](const std::string& flag) {
    repo.must("nvcc -rdc=true -gencode=arch=compute_90,code=sm_90 -c k.cu " + flag);
    return read_object(read_file(repo.root + "/k.o")).kernels;
  };
  const Keys whole = with("-no-compress");
  EXPECT_EQ(whole.size(), 40U);
  EXPECT_EQ(with("-Xfatbin=-compress-all"), whole);
}

TEST(BadObjects, LtoIsRefused) {
  EXPECT_THROW(read_object(compiled("nvcc -dc -gencode=arch=compute_90,code=lto_90")), Error);
}

// Any cut must be refused. Damage may go unnoticed, but nothing other than Error may escape.
void expect_robust(const std::string& object) {
  for (size_t size = 0; size < object.size(); size += 97)
    EXPECT_THROW(read_object(object.substr(0, size)), Error) << size;
  std::mt19937 random(7);
  size_t refused = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string damaged = object;
    for (int n = 0; n < 8; ++n) damaged.replace(random() % (object.size() - 4), 4, 4, '\xff');
    try {
      read_object(damaged);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100U);
}

TEST(BadObjects, Cuda) {
  expect_robust(compiled("nvcc -arch=sm_90 --compress-mode=speed -Xfatbin=-compress-all"));
}

TEST(BadObjects, Hip) { expect_robust(compiled(kClangHip)); }

TEST(Depfile, EscapesContinuationsAndCuts) {
  const auto rules = buildmap::parse_make_rules("a.o: a\\ b.c \\\n  $$x\\#.h\nb.h:\n");
  EXPECT_EQ(rules.at(0).inputs, (Strings{"a b.c", "$x#.h"}));
  EXPECT_THROW(buildmap::parse_make_rules("a.o: a.c \\\n"), Error);
  EXPECT_THROW(buildmap::parse_make_rules("a.o: a.c b"), Error);
}

}  // namespace
}  // namespace whittle::test
