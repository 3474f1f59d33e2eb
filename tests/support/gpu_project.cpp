#include "support/gpu_project.h"

#include "base/files.h"
#include "base/json.h"

namespace whittle::test {

void KernelEvidence::write(const std::string& folder, const std::string& commit) const {
  Json map{
      {"version", 2}, {"backend", backend}, {"commit", map_commit.empty() ? commit : map_commit}};
  for (const Object& object : objects) {
    Strings deps = object.headers;
    deps.push_back(object.source);
    map["objects"].push_back(
        {{"source", object.source}, {"target", "_C"}, {"symbols", object.symbols}, {"deps", deps}});
  }
  Json table{{"version", 3}, {"source", {{"commit", commit}}}, {"names", Json::array()}};
  std::map<std::string, size_t> indexes;
  for (const auto& [key, symbols] : launched) {
    Json row{{"kernels", Json::array()}, {"passed", !failed.contains(key)},
             {"complete", true},         {"dropped", 0},
             {"backend", backend},       {"trace_complete", true}};
    for (const std::string& symbol : symbols) {
      const auto [slot, inserted] = indexes.emplace(symbol, indexes.size());
      if (inserted) table["names"].push_back(symbol);
      row["kernels"].push_back(slot->second);
    }
    table["rows"][key] = row;
  }
  write_file_atomically(folder + "/map.json", map.dump());
  write_file_atomically(folder + "/table.json", table.dump());
}

void KernelEvidence::publish(const Sandbox& sandbox) const {
  write(sandbox.scratch, sandbox.base);
  sandbox.must(
      "whittle import --evidence ../evidence --kernel-map ../map.json --kernel-table "
      "../table.json");
}

Files gpu_files() {
  return {
      {kPipelineFile, R"(steps:
  - {key: image, command: ./make-image, if_changed: "docker/**"}
  - {key: add, command: check, depends_on: image, if_changed: "csrc/**"}
  - {key: norm, command: check, depends_on: image, if_changed: "csrc/**"}
  - {key: sum, command: check, depends_on: image, parallelism: 2, if_changed: ["csrc/**", "golden/**"]}
)"},
      {"docker/Dockerfile", "FROM debian\nCOPY versions.cfg /\nCOPY csrc /csrc\nCOPY . /src\n"},
      {"versions.cfg", "1\n"},
      {"golden/sum.txt", "6\n"},
      {"README.md", "kernels\n"},
      {"csrc/limits.h",
       "#pragma once\nconstexpr float kEpsilon = 0.001f;\ninline int max_rows() { return 64; }\n"},
      {"csrc/math.cu", R"(#include "limits.h"
static __device__ float guard(float x) { return x + kEpsilon; }
__global__ void add(float* v) { v[0] += 1.5f; }
__global__ void norm(float* v) { v[0] /= guard(v[1]); }
__global__ void spare(float* v) { v[0] = 9.0f; }
void launch_add(float* v) { add<<<1, 32>>>(v); }
)"},
      {"csrc/sum.cu", "__global__ void sum(float* v) { atomicAdd(v, 2.5f); }\n"},
      {"csrc/bind.cpp", "#include \"limits.h\"\nint rows() { return max_rows(); }\n"}};
}

KernelEvidence gpu_evidence() {
  return {{{"csrc/math.cu", {"_Z3addPf", "_Z4normPf", "_Z5sparePf"}, {"csrc/limits.h"}},
           {"csrc/sum.cu", {"_Z3sumPf"}, {}},
           {"csrc/bind.cpp", {}, {"csrc/limits.h"}}},
          {{"add", {"_Z3addPf"}}, {"norm", {"_Z4normPf"}}, {"sum", {"_Z3sumPf"}}}};
}

}  // namespace whittle::test
