#include "report/causes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/path.h"

namespace whittle::report {
namespace {

using select::Code;

struct Advice {
  std::string_view codes;
  std::string_view what;
  std::string_view remedy;
};

constexpr std::array<Advice, 19> kAdvice{{
    {"edited-code", "Tests use what was edited", "Nothing: these are the tests to run"},
    {"shared-code", "Every test runs what was edited, as it starts or in a shared fixture",
     "Move that work into the tests that need it"},
    {"dependency", "Tests leave state, and so run before any that may need it",
     "Have them put back what they change"},
    {"dependencies", "Dependencies changed", "Nothing: any test may break"},
    {"build-files", "A build file changed",
     "In CI, map the build, so that whittle compares what it made; see the manual's builds.md"},
    {"run-all-rule config-changed read-by-ci", "A file changed that runs everything",
     "Keep what changes often in a file of its own"},
    {"unknown-file no-declared-paths unproven", "Nothing shows whether a test uses the file",
     "If no test reads it or lists its folder, put it under `ignore`; for a compiled source, map "
     "the build"},
    {"unknown-effect acts-at-import foreign-decorator unresolved-name",
     "Code that runs at import may change anything",
     "List calls that only give a value under `pure`, or move them into a function"},
    {"class-shape special-name", "A class changed in a way that any of its users may meet",
     "Nothing: these are the tests to run"},
    {"settings", "The test runner reads the file", "Nothing: it may affect any test"},
    {"new-import removed-import", "An import came or went",
     "List the module under `pure`, if importing it changes nothing else"},
    {"folder-listed name-sought whole-file", "A file came or went where the tests look",
     "Nothing, if they do need to see it"},
    {"host-by-binary whole-binary runs-at-load opaque-object opaque-declaration generator-input "
     "configuring-macro unnamed-use all-kernels",
     "Compiled code counts for all that load it",
     "Keep symbols in the binaries, and in CI map the build; see the manual's builds.md"},
    {"declared-path named-in-command", "The step names the file, and has no usable recording",
     "Run `whittle check`, which says how to mend its recording"},
    {"image-input", "An input of an image changed",
     "Copy into the image only what its build needs"},
    {"always watched definition-changed", "The pipeline asks for it",
     "Nothing, if the step does need to run"},
    {"python-by-file", "Python counts by whole files", "Use CPython 3.10 to 3.15"},
    {"history-read", "The command reads git's history",
     "List that git command under `harmless`, if it cannot fail a test"},
    {"", "An edit could not be followed", "The manual's selection.md explains this code"},
}};

const Advice& advice_for(std::string_view code) {
  return *std::find_if(kAdvice.begin(), kAdvice.end() - 1,
                       [&](const Advice& advice) { return is_one_of(code, advice.codes); });
}

}  // namespace

bool names_dependencies(std::string_view path) {
  return path.ends_with(".lock") || contains(path, "requirements") || contains(path, "-lock.") ||
         contains(path, "constraints");
}

std::string cause_of(const select::Reason& reason, bool of_every_test) {
  if (!reason.widening.empty()) return std::string(reason.widening);
  if (reason.code == Code::RunAllRule && names_dependencies(reason.path)) return "dependencies";
  if (reason.code == Code::RunAllRule &&
      (name_of(reason.path) == "CMakeLists.txt" || reason.path.ends_with(".cmake")))
    return "build-files";
  if (group_of(reason.code) != select::CodeGroup::UsedEditedCode)
    return std::string(select::name_of(reason.code));
  if (of_every_test && reason.code == Code::FileRead &&
      is_one_of(extension_of(reason.path), ".ini .cfg .toml"))
    return "settings";
  return of_every_test ? "shared-code" : "edited-code";
}

std::string Cause::what() const {
  std::vector<std::pair<std::string, double>> costliest(paths.begin(), paths.end());
  std::stable_sort(costliest.begin(), costliest.end(),
                   [](auto& a, auto& b) { return a.second > b.second; });
  Strings names;
  for (size_t i = 0; i < costliest.size() && i < 3; ++i) names.push_back(costliest[i].first);
  return fmt::format("{} ({}){}{}", advice_for(code).what, code, names.empty() ? "" : ": ",
                     join(names, ", "));
}

std::string_view Cause::remedy() const { return advice_for(code).remedy; }

std::map<std::string, Cause> causes_of(const select::Decision& decision) {
  std::map<std::string, Cause> causes;
  const auto charge = [&](const select::Reason& reason, bool of_every_test, double duration) {
    const std::string code = cause_of(reason, of_every_test);
    Cause& cause = causes.try_emplace(code, Cause{code}).first->second;
    cause.duration += duration;
    if (!reason.path.empty()) cause.paths[reason.path] += duration;
  };
  for (const select::StepDecision& step : decision.steps) {
    const auto whole = static_cast<double>(step.milliseconds_run());
    const auto& tests = step.tests;
    if (whole == 0) continue;
    if (!tests || tests->all || tests->milliseconds(false) == 0) {
      charge(tests && tests->all && tests->total() > 0 ? *tests->all : step.reasons.front(), false,
             whole);
      continue;
    }
    // The time to start and collect is shared among the tests that need it.
    for (const auto& [reason, members] : tests->groups) {
      double own = 0;
      for (const uint32_t test : members) own += tests->suite.tests[test].milliseconds;
      charge(reason, tests->total() > 1 && members.size() * 10 > tests->total() * 9,
             whole * own / static_cast<double>(tests->milliseconds(false)));
    }
  }
  return causes;
}

}  // namespace whittle::report
