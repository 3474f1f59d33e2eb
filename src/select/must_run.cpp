#include "select/must_run.h"

#include <fmt/core.h>

#include "base/path.h"

namespace whittle::select {
namespace {

using evidence::Fact;
using lang::FileImpact;

Code code_of(Fact fact) {
  switch (fact) {
    case Fact::Launched:
    case Fact::Traced:
      return Code::KernelLaunched;
    case Fact::Loaded:
      return Code::BinaryLoaded;
    case Fact::Read:
    case Fact::Opened:
    case Fact::Moved:
    case Fact::Handled:
    case Fact::Settings:
    case Fact::Metadata:
      return Code::FileRead;
    case Fact::Imported:
    case Fact::RanImport:
      return Code::ModuleImported;
    case Fact::Sought:
      return Code::NameSought;
    case Fact::Listed:
      return Code::FolderListed;
    case Fact::Reflected:
    case Fact::Named:
    case Fact::Collected:
    case Fact::Examined:
      return Code::NameUsed;
    default:
      return Code::FunctionEntered;
  }
}

}  // namespace

template <class Own>
void RunRules::with_consumers(const Bitmap& steps, Code code, const std::string& path,
                              const Own& own, std::string_view theirs) {
  if (!steps.any()) return;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Bitmap& producers = steps_[i].order.producers;
    if (!steps.test(i) && !producers.intersects(steps)) continue;
    out_.run_all_tests(i, code, path, [&]() -> std::string {
      if (steps.test(i)) return own(i);
      return fmt::format("it may use the output of {}, {}",
                         steps_[(producers & steps).members().front()].key, theirs);
    });
  }
}

void RunRules::apply_to_change() {
  Bitmap redefined;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (changes_.redefined.contains(steps_[i].key)) redefined.set(i);
  }
  with_consumers(
      redefined, Code::DefinitionChanged,
      changes_.pipeline_files.size() == 1 ? *changes_.pipeline_files.begin() : "",
      [](size_t /*step*/) { return "it is new, or its definition changed"; },
      "whose definition changed");

  for (size_t i = 0; i < steps_.size(); ++i) {
    if (steps_[i].options.always && !only_docs_changed(steps_[i], changes_))
      out_.run_all_tests(i, Code::Always, "", [] { return "it always runs"; });
  }

  if (recorded_.evidence() == nullptr) return;
  const evidence::StoredFacts& facts = recorded_.evidence()->facts;
  for (const auto& reader : facts.names(Fact::History, "")) {
    const std::string detail =
        fmt::format("read git's own store with {}, so any commit can affect it", reader.name);
    with_consumers(
        recorded_.steps_of(facts.who(reader)), Code::HistoryRead, "",
        [&](size_t /*step*/) { return "it " + detail; }, "which " + detail);
  }
}

bool RunRules::apply_to_file(const FileImpact& file, const DeclaredUse& declared_use,
                             const FileEvidence& file_evidence) {
  image_input(file, declared_use, file_evidence);
  const bool everything = runs_everything(file, file_evidence.diff_scope());
  unseen_reads(file.change);
  run_hit_steps(file, file_evidence);
  untested(file, file.untested, std::nullopt);
  for (const lang::BuildImpact& build : file.builds) {
    Strings names;
    for (const lang::BuildImpact::Kernel& kernel : build.kernels) {
      if (!recorded_.ever_launched(kernel)) names.push_back(kernel.name);
    }
    untested(file, names, build.map);
  }
  return everything;
}

void RunRules::apply_to_build_diff(const FileImpact& difference,
                                   const FileEvidence& file_evidence) {
  run_hit_steps(difference, file_evidence);
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (file_evidence.touches_producer_of(i) && !out_.of(i).all_tests)
      out_.run_all_tests(i, Code::Dependency, "", [] {
        return "it may use the output of a step that reached changed code";
      });
  }
}

Bitmap RunRules::testers() const {
  Bitmap steps;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (in_.selects_tests(i) && recorded_.own(i).has_tests()) steps.set(i);
  }
  return steps;
}

bool RunRules::runs_everything(const FileImpact& file, const BuildDiffScope* diff_scope) {
  const Change& change = file.change;
  const std::string& path = change.path;
  const auto run_all = [&](Code code, const std::string& how) {
    out_.run_all({code, path, fmt::format("{} {}; running everything", path, how)});
    return true;
  };
  if (changes_.config_files.contains(path))
    return run_all(Code::ConfigChanged, "configures the selection");
  const bool defined =
      (diff_scope != nullptr && diff_scope->replaces_rule(file)) ||
      any(in_.pipeline.own_folders, [&](auto& folder) { return is_below(path, folder); });
  const PathSet& rules = defined ? in_.config.user_run_all : in_.config.run_all;
  if (const PathPattern* pattern = rules.names(change)) {
    const std::string how = "matches the run_all pattern " + pattern->text();
    Bitmap must_run = Bitmap::range(0, steps_.size());
    if (file.by_key && in_.config.user_run_all.names(change) == nullptr)
      must_run = must_run - testers();
    if (must_run.count() == steps_.size()) return run_all(Code::RunAllRule, how);
    with_consumers(
        must_run, Code::RunAllRule, path, [&](size_t /*step*/) { return path + " " + how; },
        "which runs for it");
  }
  const auto use = changes_.ci_uses.find(path);
  if (use == changes_.ci_uses.end()) return false;
  const auto& [kind, how] = use->second;
  return (kind == CiScriptUse::Kind::Certain ||
          (kind == CiScriptUse::Kind::Likely && !in_.config.ignores(path))) &&
         run_all(Code::ReadByCi, how);
}

void RunRules::image_input(const FileImpact& file, const DeclaredUse& declared_use,
                           const FileEvidence& file_evidence) {
  const std::string& path = file.change.path;
  const bool code_changed = any(file.builds, [](auto& build) { return build.code_changed; });
  std::set<std::string> reported;
  for (const Images::Feed& feed : declared_use.feeds()) {
    const std::string cause =
        fmt::format("{} is an input of the image ({})", path, feed.input.where);
    if (feed.image.name.empty() && !reported.insert(cause).second) continue;
    Bitmap users;
    for (const size_t step : feed.users.members()) {
      // The image compiles a mapped file, and a recording shows whether its step reaches the
      // result.
      const bool compiles = feed.builders.test(step) && file_evidence.mapped();
      const bool followed =
          file_evidence.mapped_for(step) && (!code_changed || file_evidence.touches(step) ||
                                             file_evidence.gap(step, false) == CoverageGap::None);
      if (feed.input.named || !(compiles || followed || declared_use.target_ignores(step))) {
        users.set(step);
      } else if (compiles && code_changed) {
        out_.run_all_tests(step, Code::ImageInput, path, [&] {
          return fmt::format("it compiles {} ({})", path, feed.input.where);
        });
      }
    }
    out_.run_steps(users, Code::ImageInput, path, cause);
  }
}

// What a step's definition says that it reads, and no recording would show.
void RunRules::unseen_reads(const Change& change) {
  Bitmap watching;
  Bitmap set_up;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (steps_[i].options.watch.may_match(change) != nullptr) watching.set(i);
    const pipeline::Mentions& named = steps_[i].paths.set_up_with;
    if ((named.size() != 0 && named.file_or_folder(change) != nullptr) ||
        any(steps_[i].paths.set_up_reads, [&](auto& set) { return set.names(change) != nullptr; }))
      set_up.set(i);
  }
  with_consumers(
      watching, Code::Watched, change.path,
      [&](size_t i) { return "it watches " + steps_[i].options.watch.may_match(change)->text(); },
      "which watches the file");
  with_consumers(
      set_up, Code::FileRead, change.path,
      [](size_t /*step*/) { return "one of its plugins or actions reads it"; },
      "one of whose plugins or actions reads it");
}

void RunRules::run_hit_steps(const FileImpact& file, const FileEvidence& file_evidence) {
  for (const FileEvidence::Hit& seen : file_evidence.hits()) {
    const lang::Touch& touch = *seen.touch;
    out_.hit_steps.set(seen.step);
    const auto detail = [&] {
      return seen.seen_by == seen.step ? touch.detail
                                       : fmt::format("it may use the output of {}, which {}",
                                                     steps_[seen.seen_by].key, touch.detail);
    };
    if (seen.seen_by == seen.step) {
      out_.run_hit_tests(seen.step, code_of(touch.fact), file.change.path, detail, touch.widening);
    } else {
      out_.run_all_tests(seen.step, code_of(touch.fact), file.change.path, detail, touch.widening);
    }
  }
  for (const auto& [touch, tests] : file_evidence.test_hits())
    out_.touched_tests.push_back(
        {tests, {code_of(touch->fact), file.change.path, touch->detail, touch->widening}});
}

void RunRules::untested(const FileImpact& file, const Strings& kernels, std::optional<size_t> map) {
  for (const std::string& name : kernels) {
    if (reported_.emplace(file.change.path, name).second)
      out_.untested.push_back({file.change.path, name});
  }
  for (size_t i = 0; !kernels.empty() && i < steps_.size(); ++i) {
    if ((map && !recorded_.serves(*map, i)) || declaration(steps_[i], file.change) == nullptr)
      continue;
    out_.run_all_tests(i, Code::UntestedKernel, file.change.path, [&] {
      return "it declares the file, and no recorded step runs " + kernels.front();
    });
  }
}

}  // namespace whittle::select
