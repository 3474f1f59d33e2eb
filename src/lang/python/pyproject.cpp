#include "lang/python/pyproject.h"

#include "base/toml.h"
#include "lang/python/pins.h"

namespace whittle::lang::python {
namespace {

using evidence::Fact;

const Strings kMetadata{"authors",       "classifiers", "description", "keywords", "license",
                        "license-files", "maintainers", "readme",      "urls",     "version"};
const Strings kRunnerTables{"coverage", "pytest"};

std::optional<Json> read(const Tree& tree, const std::string& path) {
  try {
    const auto text = tree.read(path, limits::kSourceBytes);
    return text ? std::optional(parse_toml(*text)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Moves these keys of one table out of the document.
Json take(Json& document, const char* table, const Strings& keys) {
  Json taken = Json::object();
  const auto found = document.find(table);
  if (found == document.end() || !found->is_object()) return taken;
  for (const std::string& key : keys) {
    if (found->contains(key)) taken[key] = found->at(key);
    found->erase(key);
  }
  if (found->empty()) document.erase(found);
  return taken;
}

}  // namespace

void add_pyproject_impact(const SourcePair& comparison, FileImpact& file) {
  const std::string& path = file.change.path;
  const evidence::StoredFacts& facts = comparison.evidence.facts;
  Touch packager{.fact = Fact::Settings, .subject = path, .detail = "took its settings from it"};
  Touch runner = packager;
  runner.name = evidence::kOfRunner;
  const bool wanted =
      facts.has_tests() && !comparison.options.whole_files && !file.change.hides_files();
  auto before = wanted ? read(comparison.before.tree, path) : std::nullopt;
  auto after = wanted ? read(comparison.after.tree, path) : std::nullopt;
  if (!before || !after) {
    file.touches.insert(file.touches.end(), {packager, runner});
    return;
  }
  const bool described = take(*before, "project", kMetadata) != take(*after, "project", kMetadata);
  take(*before, "tool", comparison.options.lint_tables);
  take(*after, "tool", comparison.options.lint_tables);
  const Strings packages = changed_packages(take_dependencies(*before), take_dependencies(*after));
  const Json name = after->value("/project/name"_json_pointer, Json());
  const bool same_rest = *before == *after;
  if (take(*before, "tool", kRunnerTables) != take(*after, "tool", kRunnerTables))
    file.touches.push_back(runner);
  file.by_key = same_rest;
  if (same_rest && !described && packages.empty()) return;
  // Nothing shows who read the metadata of a package whose name is not known.
  file.by_key = same_rest && name.is_string();
  if (file.by_key && !packages.empty()) file.packages = packages;
  // A packager may refuse the new value, which fails the job with no test's help.
  if (file.by_key) packager.recordings = facts.recordings_in(facts.who(Fact::Settings, path));
  file.touches.push_back(packager);
  if (name.is_string())
    file.touches.push_back({.fact = Fact::Metadata,
                            .subject = evidence::distribution_name(name.get<std::string>()),
                            .detail = "read the package's installed metadata"});
}

}  // namespace whittle::lang::python
