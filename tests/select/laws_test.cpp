// Seeded property tests of two laws that hold for every change.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "base/files.h"
#include "support/gpu_project.h"

namespace whittle::test {
namespace {

Files project() {
  Files files = gpu_files();
  files[kPipelineFile] = files[kPipelineFile].value_or("") +
                         "  - {key: tools, command: sh tools/a.sh, if_changed: tools/**}\n";
  return merged(files, {{"tools/a.sh", "1\n"}, {"loose.bin", "1\n"}});
}

// At most one random edit for each file, in random order.
std::vector<Files> random_edits(std::mt19937& random) {
  const Files files = project();
  const auto swap = [&](const std::string& path, const char* from, const char* to) {
    return Files{{path, replace_all(files.at(path).value_or(""), from, to)}};
  };
  const std::vector<std::vector<Files>> choices{
      {swap("csrc/math.cu", "1.5f", "2.5f"), swap("csrc/math.cu", "x + k", "x - k"),
       swap("csrc/math.cu", "9.0f", "8.0f"), swap("csrc/math.cu", "32", "64"),
       swap("csrc/math.cu", "guard(v[1])", "v[1]"), swap("csrc/math.cu", "static", "/**/ static")},
      {swap("csrc/limits.h", "0.001f", "0.01f"), swap("csrc/limits.h", "once", "once // note"),
       swap("csrc/limits.h", "64", "65")},
      {swap("csrc/sum.cu", "2.5f", "1.0f"), swap("csrc/sum.cu", "{", "{ /* note */")},
      {swap("README.md", "kernels", "more"), {{"README.md", std::nullopt}}},
      {swap("golden/sum.txt", "6", "7"), {{"golden/new.txt", "1"}}},
      {swap("tools/a.sh", "1", "2"), {{"docs/a.md", "1"}}},
      {swap(kPipelineFile, "tools/**", "'**'"), swap(kPipelineFile, ", \"golden/**\"", ""),
       swap(kPipelineFile, "steps:", "steps: # note")},
      {swap("loose.bin", "1", "2"),
       swap("versions.cfg", "1", "2"),
       {{".dockerignore", "**"}},
       {{"docs/b.md", "1"}}}};
  std::vector<Files> edits;
  edits.reserve(choices.size());
  for (const auto& options : choices) edits.push_back(options[random() % options.size()]);
  std::shuffle(edits.begin(), edits.end(), random);
  edits.resize(4);
  return edits;
}

bool covers(const Keys& more, const Keys& fewer) {
  return std::includes(more.begin(), more.end(), fewer.begin(), fewer.end());
}

TEST(Laws, AChangeToMoreFilesNeverRunsFewerSteps) {
  const Sandbox repo(project());
  KernelEvidence evidence = gpu_evidence();
  evidence.launched["tools"] = {};
  evidence.publish(repo);
  std::set<Keys> outcomes;
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    Keys before;
    for (const Files& edit : random_edits(random)) {
      repo.commit(edit);
      const Keys now = repo.runs();
      EXPECT_TRUE(covers(now, before)) << "seed " << seed << ", after " << edit.begin()->first;
      outcomes.insert(before = now);
    }
    repo.must("git reset -q --hard " + repo.base);
  }
  EXPECT_GE(outcomes.size(), 8U) << "the edits must not all run everything";
}

void damage(const std::string& store, std::mt19937& random) {
  Strings paths;
  for (const auto& entry : std::filesystem::directory_iterator(store))
    paths.push_back(entry.path());
  std::sort(paths.begin(), paths.end());
  const std::string& path = paths[random() % paths.size()];
  std::string bytes = read_file(path);
  const size_t at = random() % (bytes.size() - 2);
  switch (random() % 4) {
    case 0:
      bytes[at] = static_cast<char>(~bytes[at]);
      break;
    case 1:
      bytes.resize(at);
      break;
    case 2:
      bytes.insert(at, 1, '\0');
      break;
    default:
      std::filesystem::remove(path);
      return;
  }
  write_file_atomically(path, bytes);
}

TEST(Laws, DamagedEvidenceNeverRunsFewerStepsThanNone) {
  const Sandbox repo(project());
  size_t savings = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    repo.commit(random_edits(random).front());
    const Keys without = repo.runs();
    gpu_evidence().publish(repo);
    savings += covers(repo.runs(), without) ? 0 : 1;
    damage(repo.store, random);
    const select::Decision decision = repo.decide();
    EXPECT_TRUE(covers(running(decision), without)) << "seed " << seed;
    EXPECT_FALSE(decision.warnings.empty()) << "seed " << seed;
    repo.must("rm -r ../evidence && git reset -q --hard " + repo.base);
  }
  EXPECT_GT(savings, 5U) << "sound evidence must make a difference";
}

}  // namespace
}  // namespace whittle::test
