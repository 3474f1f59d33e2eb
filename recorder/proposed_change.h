// Which builds are of a proposed change: code that is not on a branch of the project's own yet.
// Their jobs may skip work, and their recordings never become evidence of single tests.
//
// This table is the only definition. It lies here since the recorder needs it with no whittle
// beside it. Scripts ask `whittle proposed`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace whittle::recorder {

struct ProposedChange {
  enum class Kind : uint8_t {
    PullRequest,
    MergeQueue,
    // Some GPU runners refuse pull requests, so a bot pushes each one to a branch.
    Copy,
    // A run that a pull request sets off, but that may be of its base. Nothing is skipped in it.
    SideRun,
  };

  std::string_view platform;
  Kind kind;
  const char* variable;
  std::string_view value;  // a last `*` stands for any text; no row fits "" or "false"

  // For reading and writing GitHub's workflows; null in a row that none of those serves.
  const char* event = nullptr;
  const char* example_ref = nullptr;
  const char* unless = nullptr;  // an expression that is false in just these builds

  bool fits(std::string_view actual) const {
    if (actual.empty() || actual == "false") return false;
    return value.ends_with('*') ? actual.starts_with(value.substr(0, value.size() - 1))
                                : actual == value;
  }
};

// The first that fits counts.
constexpr ProposedChange kProposedChanges[] = {
    {"buildkite", ProposedChange::Kind::MergeQueue, "BUILDKITE_MERGE_QUEUE_BASE_BRANCH", "*"},
    {"buildkite", ProposedChange::Kind::MergeQueue, "BUILDKITE_MERGE_QUEUE_BASE_COMMIT", "*"},
    {"buildkite", ProposedChange::Kind::PullRequest, "BUILDKITE_PULL_REQUEST", "*"},
    {"buildkite", ProposedChange::Kind::Copy, "BUILDKITE_BRANCH", "pull-request/*"},
    {"github", ProposedChange::Kind::PullRequest, "GITHUB_EVENT_NAME", "pull_request",
     "pull_request", "refs/pull/1/merge", "github.event_name != 'pull_request'"},
    {"github", ProposedChange::Kind::MergeQueue, "GITHUB_EVENT_NAME", "merge_group", "merge_group",
     "refs/heads/gh-readonly-queue/main/pr-1", "github.event_name != 'merge_group'"},
    {"github", ProposedChange::Kind::SideRun, "GITHUB_EVENT_NAME", "pull_request_*"},
    {"github", ProposedChange::Kind::Copy, "GITHUB_REF", "refs/heads/pull-request/*", "push",
     "refs/heads/pull-request/1", "!startsWith(github.ref, 'refs/heads/pull-request/')"}};

// The row that this build fits, or null. `platform` may be "" for any.
inline const ProposedChange* proposed_change(std::string_view platform,
                                             std::string (*variable)(const char*)) {
  for (const ProposedChange& row : kProposedChanges) {
    if ((platform.empty() || platform == row.platform) && row.fits(variable(row.variable)))
      return &row;
  }
  return nullptr;
}

// Tells a pull request from the project's others; "" outside one.
inline std::string pull_request_of(std::string (*variable)(const char*)) {
  const ProposedChange* row = proposed_change("", variable);
  if (row == nullptr) return "";
  return variable(row->platform == "github" ? "GITHUB_REF" : row->variable);
}

}  // namespace whittle::recorder
