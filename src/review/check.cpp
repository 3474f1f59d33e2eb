#include "review/check.h"

#include "base/console.h"
#include "report/report.h"
#include "review/findings.h"

namespace whittle::review {

int check(CheckOptions options) {
  options.plan.pretend.emplace();
  plan::Plan plan = plan::make_plan(options.plan);
  const plan::Project& project = *plan.project;
  const auto findings = find_faults({project.config(), project.pipeline(), project.tree().files(""),
                                     plan.evidence.get(), plan.decision});
  std::erase_if(plan.decision.warnings,
                [](const std::string& warning) { return contains(warning, "depends_on names"); });
  warn(plan.decision.warnings);
  if (options.format == "json") {
    print(dump_json(to_json(findings, plan.decision), 1) + "\n");
  } else {
    print(report::render(summarise(findings, plan.decision), options.format, wants_colour()));
  }
  return any(findings, [](auto& finding) { return finding.is_error(); }) ? 1 : 0;
}

}  // namespace whittle::review
