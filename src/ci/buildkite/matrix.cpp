#include "ci/buildkite/matrix.h"

#include <algorithm>

#include "base/budget.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

std::vector<Job> times(const std::vector<Job>& jobs, const std::string& dimension,
                       const Node& values) {
  const Strings texts = values.as_strings("a matrix dimension");
  if (jobs.size() * texts.size() > limits::kJobsOfStep)
    values.fail(over_limit_message("the number of its jobs", limits::kJobsOfStep));
  std::vector<Job> product;
  for (Job job : jobs) {
    for (const std::string& text : texts) {
      job.matrix[dimension] = text;
      for (const auto& [name, value] : job.matrix)
        Budget::spend(2000 + 20 * (name.size() + value.size()));
      product.push_back(job);
    }
  }
  return product;
}

void adjust(std::vector<Job>& jobs, const Node& adjustment) {
  const Node& with = adjustment["with"];
  Job job;
  for (const auto& [dimension, value] : with.entries()) job.matrix[dimension.text()] = value.text();
  if (!with.is_map()) job.matrix[""] = join(with.as_strings("with"), "");
  const auto same = [&](const Job& other) { return other.matrix == job.matrix; };
  const std::string skip = lower(adjustment["skip"].text());
  if (!skip.empty() && skip != "false") {
    std::erase_if(jobs, same);
    return;
  }
  if (!any(jobs, same)) jobs.push_back(job);
  std::find_if(jobs.begin(), jobs.end(), same)->soft_fail = adjustment["soft_fail"];
}

}  // namespace

std::string Job::expand(std::string text) const {
  Budget::spend(200 + 50 * text.size());
  for (size_t open = text.find("{{"); open != std::string::npos; open = text.find("{{", open)) {
    const size_t close = text.find("}}", open);
    if (close == std::string::npos) break;
    const std::string token(trim(std::string_view(text).substr(open + 2, close - open - 2)));
    const auto value = token == "matrix"              ? matrix.find("")
                       : token.starts_with("matrix.") ? matrix.find(token.substr(7))
                                                      : matrix.end();
    if (value != matrix.end()) {
      Budget::spend(50 * value->second.size());
      text.replace(open, close + 2 - open, value->second);
    }
    open += value != matrix.end() ? value->second.size() : 2;
  }
  return text;
}

std::vector<Job> expand_jobs(const Node& step) {
  const Node& matrix = step["matrix"];
  if (!matrix.has_value()) {
    // A variable is filled in at upload, so its value is not known here.
    const Node& count = step["parallelism"];
    const int jobs =
        contains(count.text(), "$") ? 1 : count.as_int("parallelism", 1, 0, limits::kJobsOfStep);
    return std::vector<Job>(static_cast<size_t>(std::max(jobs, 1)));
  }
  if (step["parallelism"].has_value())
    matrix.fail("a step cannot have both matrix and parallelism");
  const Node& setup = matrix.is_map() ? matrix["setup"] : matrix;
  std::vector<Job> jobs(1);
  if (!setup.is_map()) jobs = times(jobs, "", setup);
  for (const auto& [dimension, values] : setup.entries())
    jobs = times(jobs, dimension.text(), values);
  if (matrix["adjustments"].items().size() > 100)
    matrix.fail("the matrix has over 100 adjustments");
  for (const Node& adjustment : matrix["adjustments"].items()) adjust(jobs, adjustment);
  return jobs;
}

}  // namespace whittle::ci::buildkite
