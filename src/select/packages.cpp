// A recording lists what was installed for its runner, with the names that each package provides,
// and the names that the job reached. A package that provides none of those ran no code.
//
// `uv.lock` bumps `sphinx`. No process imported, loaded or opened a file of it, so no test is
// selected. The bump may still move `jinja2`, which the tests use. So the job is told which
// packages were used, and runs every test unless it finds just those behind the same names.
#include "select/packages.h"

namespace whittle::select {
namespace {

using evidence::Fact;

// The words of a Distribution record, in recorder/protocol.def.
constexpr std::string_view kActsUnasked = "(hook)";
constexpr std::string_view kOfNoPackage = "(unlisted)";

}  // namespace

RecordedPackages::RecordedPackages(const evidence::StoredFacts& facts, size_t recording)
    : facts_(facts), recording_(recording) {
  const auto is_own = [&](auto& row) { return Bitmap::from_bytes(row.recordings).test(recording); };
  for (const auto& row : facts.names(Fact::Reached, "")) {
    if (is_own(row)) reached_.insert(row.name);
  }
  if (reached_.contains(evidence::kAnyName)) return;
  for (const auto& row : facts.names(Fact::Installed, "")) {
    const auto words = split(row.name, " ");
    if (words.size() != 3 || !is_own(row)) continue;
    auto& used = used_[words[0]];
    has_local_ = has_local_ || words[1].ends_with("==local");
    if (words[2] == kActsUnasked || reached_.contains(words[2])) used.insert(words[1]);
  }
}

bool RecordedPackages::may_use(const std::string& package) const {
  const auto may_be_it = [&](std::string_view used) {
    return used.starts_with(kOfNoPackage) || used.starts_with(package + "==");
  };
  return used_.empty() || reached_.contains(package) ||
         facts_.who(Fact::ModuleLoaded, package).test(recording_) ||
         any(used_, [&](auto& environment) { return any(environment.second, may_be_it); });
}

std::set<std::string_view> RecordedPackages::environments() const {
  std::set<std::string_view> digests;
  for (const auto& [digest, used] : used_) digests.insert(digest);
  return digests;
}

void RecordedPackages::tell(TestChoice& choice) const {
  if (used_.empty()) return;
  for (const auto& [environment, used] : used_)
    choice.installed.push_back(join(Strings(used.begin(), used.end()), ","));
  choice.reached.assign(reached_.begin(), reached_.end());
}

std::string why_packages_matter(const StepRecordings& recorded, size_t step,
                                const Strings& packages) {
  if (packages.empty()) return "";
  const RecordedPackages seen(recorded.evidence()->facts, recorded.own(step).index);
  // What was built where no recording saw it may have been built with any package.
  const bool built_unseen = recorded.used_foreign_product(step);
  for (const std::string& package : packages) {
    if (applies(Rule::PackageChanged, built_unseen || seen.may_use(package)))
      return sentence(Rule::PackageChanged, package);
  }
  return "";
}

}  // namespace whittle::select
