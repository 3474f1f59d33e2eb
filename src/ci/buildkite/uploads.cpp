#include "ci/buildkite/uploads.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/yaml/write.h"
#include "ci/buildkite/jobs.h"
#include "ci/buildkite/matrix.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

constexpr size_t kUsualLimit = 500;

void add_keys(const Node& step, std::set<std::string>& keys, std::set<std::string>& needed) {
  keys.insert(own_key(step));
  for (const Node& entry : dependencies_of(step)) needed.insert(key_in(entry));
  for (const Node& member : step["steps"].items()) add_keys(member, keys, needed);
}

// Later uploads land before earlier ones, which only `depends_on` survives.
bool can_split(const std::vector<std::vector<Node>>& uploads) {
  std::set<std::string> needed;
  for (const std::vector<Node>& steps : uploads) {
    std::set<std::string> keys;
    const std::set<std::string> earlier = needed;
    for (const Node& step : steps) {
      if (is_barrier(step)) return false;
      add_keys(step, keys, needed);
    }
    if (any(keys, [&](const std::string& key) { return earlier.contains(key); })) return false;
  }
  return true;
}

}  // namespace

size_t count_jobs(const std::vector<Node>& steps) {
  size_t count = 0;
  for (const Node& step : steps)
    count += step["steps"].present() ? count_jobs(step["steps"].items()) : expand_jobs(step).size();
  return count;
}

std::string write_uploads(const Node& root, const std::vector<Node>& steps, size_t limit,
                          Warnings& warnings) {
  std::vector<std::vector<Node>> uploads(1);
  size_t size = 0;
  size_t largest = 0;
  for (const Node& step : steps) {
    const size_t jobs = count_jobs({step});
    if (limit > 0 && size > 0 && size + jobs > limit) {
      uploads.emplace_back();
      size = 0;
    }
    uploads.back().push_back(step);
    largest = std::max(largest, size += jobs);
  }
  if (uploads.size() > 1 && !can_split(uploads)) {
    uploads = {steps};
    largest = count_jobs(steps);
  }
  if (limit == 0 && largest > kUsualLimit) {
    warnings.push_back(fmt::format(
        "the pipeline has {} jobs, and Buildkite usually takes {} in an upload; pass --job-limit",
        largest, kUsualLimit));
  } else if (limit > 0 && largest > limit) {
    warnings.push_back(
        fmt::format("an upload has {} jobs, over the limit of {}: a wait, a block, a large group "
                    "or a dependency on a later step keeps it whole",
                    largest, limit));
  }
  Strings texts;
  for (const std::vector<Node>& upload : uploads)
    texts.push_back(yaml::write(
        (texts.empty() ? root : root.without("notify")).with("steps", Node::list(upload))));
  return join(texts, "---\n");
}

}  // namespace whittle::ci::buildkite
