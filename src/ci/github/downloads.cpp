#include "ci/github/downloads.h"

#include "base/error.h"
#include "base/path_set.h"
#include "ci/github/expression.h"
#include "ci/github/markers.h"

namespace whittle::ci::github {
namespace {

using yaml::Node;

bool goes_by_pattern(const Node& step) {
  const std::string action = action_of(step);
  const Node& with = step["with"];
  return action == "actions/upload-artifact/merge" ||
         (action == "actions/download-artifact" && !with["name"].present() &&
          !with["artifact-ids"].present());
}

bool matches_own(const std::string& written) {
  References ignored;
  const std::string pattern = interpolate(written, {{kOthers, unknown()}}, ignored);
  const bool negated = pattern.starts_with('!');
  try {
    const PathPattern glob = PathPattern::glob(pattern.substr(negated ? 1 : 0));
    return any(std::array{"whittle-decision-1", "whittle-job-0", "whittle-job-1-0.map.json.gz"},
               [&](const char* name) { return glob.matches(name) != negated; });
  } catch (const Error&) {
    return true;
  }
}

bool is_bare_download(std::string_view line) {
  return contains(line, "gh run download") && !any(split(line, " \t="), [](std::string_view word) {
           return is_one_of(word, "-n --name -p --pattern");
         });
}

}  // namespace

bool takes_every_artifact(const Node& step) {
  return goes_by_pattern(step) &&
         step["with"]["pattern"].text().find_first_not_of('*') == std::string::npos;
}

bool takes_own_artifacts(const Node& step) {
  const std::string script = replace_all(step["run"].text(), "\\\n", " ");
  return takes_every_artifact(step) || any(lines_of(script), is_bare_download) ||
         (goes_by_pattern(step) && matches_own(step["with"]["pattern"].text()));
}

}  // namespace whittle::ci::github
