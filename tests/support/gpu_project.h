#pragma once

#include <vector>

#include "support/sandbox.h"

namespace whittle::test {

// Evidence in the form that vLLM's tools write it.
struct KernelEvidence {
  struct Object {
    std::string source;
    Strings symbols;
    Strings headers;
  };
  std::vector<Object> objects;
  std::map<std::string, Strings> launched;  // by step
  Keys failed{};
  std::string backend = "cuda";
  std::string map_commit{};  // the sandbox's base if empty

  // Writes map.json and table.json into `folder`.
  void write(const std::string& folder, const std::string& commit) const;
  // Runs `whittle import` for the sandbox's base.
  void publish(const Sandbox& sandbox) const;
};

// Three test steps that declare csrc/ and each launch one kernel, and the image that they run in.
Files gpu_files();
KernelEvidence gpu_evidence();
inline Keys all_gpu_steps() { return {"image", "add", "norm", "sum"}; }

}  // namespace whittle::test
