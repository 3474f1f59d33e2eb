#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/text.h"
#include "select/decision.h"

namespace whittle::test {

using Files = std::map<std::string, std::optional<std::string>>;  // no text deletes the file
using Keys = std::set<std::string>;

struct Result {
  int status = 0;  // 128 + the signal, if one ended it
  std::string out;
  std::string err;
  double seconds = 0;
};

// Runs a program without a shell, with no CI or git settings in its environment.
Result run(const Strings& argv, const std::string& folder = ".");

// The most memory that a run of the program holds. GNU time starts it, since a child of this
// process would count our memory too.
long peak_kib(Strings argv);

// A real git repository in a scratch folder. Diffs run from `base`, at first its first commit.
class Sandbox {
 public:
  explicit Sandbox(const Files& files);
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  std::string scratch;
  std::string root;   // scratch/repo
  std::string store;  // scratch/evidence; used once it exists
  std::string base;

  // Runs in `root`, with the built programs on PATH.
  Result shell(const std::string& script) const;
  // The same; returns its trimmed output, and throws if it fails.
  std::string must(const std::string& script) const;
  void write(const Files& files) const;
  std::string commit(const Files& files = {}) const;
  std::string edit(const std::string& path, const std::string& from, const std::string& to) const;

  // `whittle generate` from `base` to HEAD, as a process.
  Result generate(const std::string& flags = "") const;
  // The same decision, made in this process.
  select::Decision decide(const Strings& labels = {}) const;
  Keys runs() const;
  // Commits `files`, decides, and takes the commit back.
  Keys runs_for(const Files& files) const;
  Keys runs_for(const std::string& path, const std::string& from, const std::string& to) const;
};

Keys running(const select::Decision& decision);
// The code of a step's first reason.
std::string reason(const select::Decision& decision, const std::string& key);
Files merged(Files files, const Files& more);

constexpr const char* kPipelineFile = ".buildkite/pipeline.yml";

}  // namespace whittle::test
