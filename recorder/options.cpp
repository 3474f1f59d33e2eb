#include "options.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>

#include "log_layout.h"
#include "proposed_change.h"

namespace whittle::recorder {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  // A container is told them under another name, which the job's own tools do not heed.
  if (value == nullptr) value = std::getenv((std::string("WHITTLE_") + name).c_str());
  return value != nullptr ? value : "";
}

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

fs::path git_folder_of(const fs::path& root) {
  const std::string link = first_line(root / ".git");
  return link.starts_with("gitdir: ") ? root / link.substr(8) : root / ".git";
}

// `common` differs from `git` in a linked work tree.
std::string head_of(const fs::path& git, const fs::path& common) {
  std::string head = first_line(git / "HEAD");
  if (!head.starts_with("ref: ")) return head;
  const std::string ref = head.substr(5);
  if (std::string loose = first_line(common / ref); !loose.empty()) return loose;
  std::ifstream packed(common / "packed-refs");
  for (std::string line; std::getline(packed, line);) {
    if (line.ends_with(" " + ref)) return line.substr(0, line.find(' '));
  }
  return "";
}

}  // namespace

const char* const kUsage = R"(usage: whittle-record --step KEY --out DIR [OPTION]... -- COMMAND...

Runs COMMAND, and writes what it touched into DIR for `whittle collect`.

  --shard I/N    which of the step's jobs this is, from 0 (default: Buildkite's parallel job)
  --job NAME     tells apart the jobs of a matrix (default: Buildkite's step id)
  --attempt N    which try at the job this is, from 1 (default: Buildkite's or GitHub's)
  --variant V    the test level, or another name for how the step ran (default: 1)
  --tests        record single tests too
  --checkers L   with --tests: more programs that only check, as mypy does, with spaces between
  --root DIR     the sources (default: the enclosing checkout, or else this folder)
  --commit SHA   their commit (default: the checkout's HEAD, or else the CI's commit)

With WHITTLE_RECORD=0 in the environment, COMMAND runs unrecorded.
)";

Options parse_options(int argc, char** argv) {
  Options options;
  options.variant = "1";
  options.job = variable("BUILDKITE_STEP_ID");
  const std::string retries = variable("BUILDKITE_RETRY_COUNT");
  options.attempt = retries.empty()
                        ? variable("GITHUB_RUN_ATTEMPT")
                        : std::to_string(std::strtoul(retries.c_str(), nullptr, 10) + 1);
  const std::string shards = variable("BUILDKITE_PARALLEL_JOB_COUNT");
  options.shard = shards.empty() ? "0/1" : variable("BUILDKITE_PARALLEL_JOB") + "/" + shards;
  options.proposed_change = proposed_change("", variable) != nullptr;
  options.pull_request = pull_request_of(variable);
  std::string plan_fd;  // how `whittle run` hands over its plan
  const std::map<std::string, std::string*> flags{
      {"--step", &options.step},       {"--out", &options.out},
      {"--shard", &options.shard},     {"--job", &options.job},
      {"--variant", &options.variant}, {"--root", &options.root},
      {"--commit", &options.commit},   {"--attempt", &options.attempt},
      {"--plan-fd", &plan_fd},         {"--checkers", &options.checkers},
      {"--ground", &options.ground}};
  int at = 1;
  for (; at < argc && std::string(argv[at]) != "--"; ++at) {
    const std::string word = argv[at];
    if (word == "--tests") {
      options.tests = true;
      continue;
    }
    const size_t equals = word.find('=');
    const auto flag = flags.find(word.substr(0, equals));
    if (flag == flags.end())
      throw std::invalid_argument("an argument before -- is not a known flag");
    if (equals == std::string::npos && ++at == argc)
      throw std::invalid_argument(flag->first + " needs a value");
    *flag->second = equals == std::string::npos ? argv[at] : word.substr(equals + 1);
  }
  std::istringstream more(options.checkers);
  options.checkers = WHITTLE_CHECKERS;
  for (std::string name; more >> name;) {
    if (options.checkers.size() + name.size() + 1 < kLogCheckersSize)
      options.checkers += " " + name;
  }
  if (!plan_fd.empty()) {
    std::getline(std::ifstream("/proc/self/fd/" + plan_fd), options.plan, '\0');
    close(std::atoi(plan_fd.c_str()));
  }
  if (options.step.empty() || (options.out.empty() && plan_fd.empty()))
    throw std::invalid_argument("--step and --out are required");
  if (at + 1 >= argc) throw std::invalid_argument("there is no command after --");
  int index = 0;
  int count = 0;
  char extra = 0;
  if (std::sscanf(options.shard.c_str(), "%6d/%6d%c", &index, &count, &extra) != 2 || index < 0 ||
      index >= count) {
    throw std::invalid_argument("--shard must be I/N, with I from 0 to N - 1");
  }
  options.shard = std::to_string(index) + "/" + std::to_string(count);
  if (options.attempt.find_first_not_of("0123456789") != std::string::npos)
    throw std::invalid_argument("--attempt must be a number");
  options.command = argv + at + 1;
  return options;
}

void find_checkout(Options& options) {
  fs::path root = fs::canonical(options.root.empty() ? "." : options.root);
  for (fs::path folder = root; options.root.empty() && folder.has_relative_path();
       folder = folder.parent_path()) {
    if (!fs::exists(folder / ".git")) continue;
    root = folder;
    break;
  }
  options.root = root.string();
  const fs::path git = git_folder_of(root);
  std::error_code missing;
  options.git = fs::canonical(git / first_line(git / "commondir"), missing).string();
  if (options.commit.empty() && !missing) options.commit = head_of(git, options.git);
  if (options.commit.empty()) options.commit = variable("WHITTLE_COMMIT");
  for (const char* name : {"BUILDKITE_COMMIT", "GITHUB_SHA"}) {
    // Buildkite's may still be a branch's name, or HEAD.
    const std::string commit = variable(name);
    if (options.commit.empty() && commit.size() >= 40 &&
        commit.find_first_not_of("0123456789abcdef") == std::string::npos)
      options.commit = commit;
  }
  if (options.commit.empty())
    throw std::runtime_error("the sources are in no git checkout; pass --commit");
}

}  // namespace whittle::recorder
