#include "review/check.h"

#include <algorithm>

#include "cli/commands.h"

namespace whittle::cli {

int check(CheckOptions options) {
  options.plan.pretend.emplace();
  Plan plan = make_plan(options.plan);
  const Project& project = *plan.project;
  const auto findings =
      review::check({project.config(), project.pipeline(), project.tree().files(""),
                     plan.evidence.get(), plan.decision});
  std::erase_if(plan.decision.warnings,
                [](const std::string& warning) { return contains(warning, "depends_on names"); });
  warn(plan.decision.warnings);
  if (options.format == "json") {
    print(dump_json(review::to_json(findings), 1) + "\n");
  } else {
    print_summary(review::summarise(findings), options.format);
  }
  return std::any_of(findings.begin(), findings.end(),
                     [](auto& finding) { return finding.is_error(); })
             ? 1
             : 0;
}

}  // namespace whittle::cli
