// A proof shows that a step's own work does not use a changed path. It cannot show that the job
// around that work stays the same: its definition, its image, the CI's hooks, the selection itself.
// This file adds the reasons to run that outrank any proof, and turns hits into reasons.
//
// `requirements.txt` changes, and a Dockerfile copies it. No test opened that file, so every step
// has a proof. Yet each step that uses the image runs, with the reason `image-input`.
#include "select/must_run.h"

#include <fmt/core.h>

#include "base/path.h"
#include "select/packages.h"

namespace whittle::select {
namespace {

using evidence::Fact;
using lang::FileImpact;
using pipeline::Step;

Code code_of(Fact fact) {
  using enum Fact;
  const auto among = [&](auto... facts) { return ((fact == facts) || ...); };
  if (among(Launched, Traced)) return Code::KernelLaunched;
  if (among(Read, ProductRead, ProductCopied, ModulePackaged, Settings, Metadata, SourceRead))
    return Code::FileRead;
  if (among(Imported, RanImport, Unwatched)) return Code::ModuleImported;
  if (among(Reflected, Named, LookedUp, Collected, SignatureRead, DocstringRead))
    return Code::NameUsed;
  if (fact == Loaded) return Code::BinaryLoaded;
  if (fact == LookedFor) return Code::NameSought;
  return fact == Listed ? Code::FolderListed : Code::FunctionEntered;
}

StepSet steps_where(const Context& at, const std::function<bool(const Step&, size_t)>& test) {
  StepSet found;
  for (size_t i = 0; i < at.in.pipeline.steps.size(); ++i) {
    if (test(at.in.pipeline.steps[i], i)) found.set(i);
  }
  return found;
}

// Runs `chosen` for `own`, and their consumers for `theirs`, which follows the producer's name.
void run_with_consumers(const Context& at, const StepSet& chosen, Code code,
                        const std::string& path, const std::function<std::string(size_t)>& own,
                        std::string_view theirs, StepResults& out) {
  if (!chosen.any()) return;
  const auto& steps = at.in.pipeline.steps;
  for (size_t i = 0; i < steps.size(); ++i) {
    const StepSet& producers = steps[i].order.producers;
    if (!chosen.test(i) && !applies(Rule::ProducerMustRun, producers.intersects(chosen))) continue;
    out.run_all_tests(i, code, path, [&] {
      if (chosen.test(i)) return own(i);
      const std::string& producer = steps[(producers & chosen).members().front()].key;
      return fmt::format("it may use the output of {}, {}", producer, theirs);
    });
  }
}

// Main has shown that the build still works. A test that uses nothing built meets the rest only in
// the installed packages, which its job compares with the recording's.
bool outlasts_build_drift(const Context& at, size_t step) {
  return at.is_drift && at.recorded.subject() == Subject::Tests &&
         at.recorded.own(step).has_tests() &&
         !applies(Rule::BuildDriftReachesProducts, !at.recorded.runs_only_python(step));
}

// Those of the steps whose job neither read the build file nor used anything built. It can reach
// their tests only through the installed packages, which the job compares with the recording's.
StepSet without_build(const Context& at, const Change& change, const StepSet& steps) {
  const std::string_view name = whittle::name_of(change.path);
  const bool packs_project = is_one_of(name, "setup.py setup.cfg pyproject.toml MANIFEST.in");
  const bool lists_packages =
      is_one_of(name, "uv.lock poetry.lock pdm.lock") || is_one_of(extension_of(name), ".txt .in");
  StepSet found;
  if (at.in.config.build_files.names(change) == nullptr && !packs_project && !lists_packages)
    return found;
  for (const size_t i : steps.members()) {
    if (!at.in.selects_tests(i) || !at.recorded.own(i).has_tests() ||
        !at.recorded.runs_only_python(i))
      continue;
    const auto saw = [&](Fact fact) { return at.recorded.saw(i, fact, change.path); };
    // pytest looks at every file in the folders that it searches.
    const bool read = saw(Fact::Read) && at.recorded.read_at_work(change.path);
    const RecordedPackages packages(at.in.evidence->facts, at.recorded.own(i).index);
    if (!first_of({{Rule::BuildFileSeen,
                    read || any(std::array{Fact::Imported, Fact::LookedFor, Fact::Settings}, saw)},
                   {Rule::PackagesNotCompared, packages.environments().empty()},
                   {Rule::ProjectInstalled, packs_project && packages.has_local()}}))
      found.set(i);
  }
  return found;
}

// `steps` have recorded single tests, and the file is one that only says what to install.
void run_installers(const Context& at, const FileImpact& file, const StepSet& steps,
                    StepResults& out) {
  if (!file.packages) return;
  const std::string& path = file.change.path;
  Strings why(at.in.pipeline.steps.size());
  StepSet users;
  for (const size_t i : steps.members()) {
    if (outlasts_build_drift(at, i)) continue;
    why[i] = why_packages_matter(at.recorded, i, *file.packages);
    if (!why[i].empty()) {
      users.set(i);
    } else if (applies(Rule::InstallMayFail)) {
      out.run_hit_tests(i, Code::RunAllRule, path, [] { return sentence(Rule::InstallMayFail); });
    }
  }
  const auto own = [&](size_t i) { return path + " " + why[i]; };
  run_with_consumers(at, users, Code::RunAllRule, path, own, "which runs for it", out);
}

// The steps that get their packages from images of which this list of packages is no input.
StepSet users_of_other_images(const Context& at, const FileEvidence& seen) {
  const Change& change = seen.file.change;
  const auto& feeds = seen.declared_use.feeds();
  const bool lists_packages = is_one_of(extension_of(change.path), ".txt .in") &&
                              at.in.config.build_files.names(change) == nullptr;
  if (!at.in.config.images ||
      !any(feeds, [](auto& feed) { return feed.settled && feed.input.named; }) ||
      applies(Rule::BuildFileOfOtherImage, !lists_packages))
    return {};
  StepSet users = seen.declared_use.images().all_users();
  for (const Images::Feed& feed : feeds) users = users - feed.users;
  return users - steps_where(at, [&](const Step& step, size_t i) {
           return applies(Rule::InstallsBesideImage,
                          contains(step.work.command, " install ") &&
                              !at.recorded.own(i).covers(evidence::kFiles));
         });
}

bool runs_everything(const Context& at, const FileEvidence& seen, StepResults& out) {
  const FileImpact& file = seen.file;
  const config::Config& config = at.in.config;
  const std::string& path = file.change.path;
  const auto run_all = [&](Code code, const std::string& how) {
    out.run_all({code, path, path + " " + how + kRunningEverything});
    return true;
  };
  if (applies(Rule::ConfigEdited, at.changes.config_files.contains(path)))
    return run_all(Code::ConfigChanged, sentence(Rule::ConfigEdited));
  // A pack's pattern gives way where a comparison or the definitions show all that the file does.
  const bool shown =
      (at.diff_scope != nullptr && at.diff_scope->replaces_rule(file)) ||
      any(at.in.pipeline.own_folders, [&](auto& folder) { return is_below(path, folder); });
  const PathPattern* pattern = (shown ? config.user_run_all : config.run_all).names(file.change);
  if (pattern != nullptr && applies(Rule::RunAllPattern)) {
    const std::string how = sentence(Rule::RunAllPattern, pattern->text());
    const bool by_user = config.user_run_all.names(file.change) != nullptr;
    const bool by_key = file.by_key && !applies(Rule::UserRunAllPattern, by_user);
    StepSet concerned = StepSet::range(0, at.in.pipeline.steps.size());
    if (!by_user) {
      concerned = concerned - users_of_other_images(at, seen);
      const StepSet idle = without_build(at, file.change, concerned);
      for (const size_t i : idle.members())
        out.run_hit_tests(i, Code::RunAllRule, path, [&] { return path + " " + how; });
      // A job that will find other packages is planned to run every test from the start.
      const StepSet pinned = steps_where(at, [&](auto& /*step*/, size_t i) {
        return idle.test(i) && at.recorded.saw(i, Fact::Settings, path, evidence::kAgreed);
      });
      concerned = concerned - (idle - pinned);
    }
    // Only a recording of single tests shows who reads which key.
    const StepSet chosen =
        concerned & steps_where(at, [&](auto& /*step*/, size_t i) {
          return !(by_key && at.in.selects_tests(i) && at.recorded.own(i).has_tests()) &&
                 (by_user || !outlasts_build_drift(at, i));
        });
    if (chosen.count() == at.in.pipeline.steps.size()) return run_all(Code::RunAllRule, how);
    const auto own = [&](size_t /*step*/) { return path + " " + how; };
    run_with_consumers(at, chosen, Code::RunAllRule, path, own, "which runs for it", out);
    run_installers(at, file, concerned - chosen, out);
  } else if (file.packages) {
    const StepSet installers = steps_where(at, [&](auto& /*step*/, size_t i) {
      return at.recorded.own(i).has_tests() && at.recorded.saw(i, Fact::Settings, path);
    });
    run_installers(at, file, installers, out);
  }
  const auto use = at.changes.ci_uses.find(path);
  if (use == at.changes.ci_uses.end()) return false;
  const auto& [kind, how] = use->second;
  const bool certain = kind == CiScriptUse::Kind::Certain;
  const bool likely = kind == CiScriptUse::Kind::Likely && !config.ignores(path);
  if (!first_of({{Rule::CiReadsFile, certain}, {Rule::CiLikelyReadsFile, likely}})) return false;
  return run_all(Code::ReadByCi, how);
}

void run_image_users(const FileEvidence& seen, StepResults& out) {
  const std::string& path = seen.file.change.path;
  const bool code_changed = any(seen.file.builds, [](auto& build) { return build.code_changed; });
  std::set<std::string> reported;
  for (const Images::Feed& feed : seen.declared_use.feeds()) {
    const std::string cause = path + " is an input of the image (" + feed.input.where + ")";
    if (feed.image.name.empty() && !reported.insert(cause).second) continue;
    StepSet users;
    for (const size_t step : feed.users.members()) {
      // The image compiles a mapped file, and a recording shows whether its step reaches the
      // result.
      const bool compiles = feed.builders.test(step) && seen.mapped();
      const bool followed = seen.mapped_for(step) &&
                            !applies(Rule::ImageCodeNotFollowed,
                                     code_changed && !seen.touches(step) && seen.gap(step, false));
      const bool uses = !compiles && !followed && !seen.declared_use.target_ignores(step);
      if (first_of({{Rule::ImageNamesFile, feed.input.named}, {Rule::ImageInputEdited, uses}})) {
        users.set(step);
      } else if (applies(Rule::ImageCompilesFile, compiles && code_changed)) {
        const auto why = [&] { return fmt::format("it compiles {} ({})", path, feed.input.where); };
        out.run_all_tests(step, Code::ImageInput, path, why);
      }
    }
    out.run_steps(users, Code::ImageInput, path, cause);
  }
}

// For what a step's definition says that it reads, and no recording would show.
void run_unrecorded_readers(const Context& at, const Change& change, StepResults& out) {
  const auto watch = [&](size_t i) {
    return at.in.pipeline.steps[i].options.watch.may_match(change);
  };
  const StepSet watching = steps_where(at, [&](auto& /*step*/, size_t i) {
    return applies(Rule::WatchedPath, watch(i) != nullptr);
  });
  const auto watches = [&](size_t i) { return sentence(Rule::WatchedPath, watch(i)->text()); };
  run_with_consumers(at, watching, Code::Watched, change.path, watches, "which watches the file",
                     out);

  const auto names = [&](const PathSet& set) { return set.names(change) != nullptr; };
  const StepSet set_up = steps_where(at, [&](const Step& step, size_t /*index*/) {
    const pipeline::Mentions& given = step.paths.set_up_with;
    const bool named = given.size() != 0 && given.file_or_folder(change) != nullptr;
    return applies(Rule::SetUpNamesFile, named) ||
           applies(Rule::SetUpReadsFile, any(step.paths.set_up_reads, names));
  });
  const auto reads = [](size_t /*step*/) { return "one of its plugins or actions reads it"; };
  run_with_consumers(at, set_up, Code::FileRead, change.path, reads,
                     "one of whose plugins or actions reads it", out);
}

void run_hit_steps(const Context& at, const FileEvidence& seen, StepResults& out) {
  const std::string& path = seen.file.change.path;
  for (const FileEvidence::Hit& hit : seen.hits()) {
    const lang::Touch& touch = *hit.touch;
    const std::string& by = at.in.pipeline.steps[hit.seen_by].key;
    out.hit_steps.set(hit.step);
    const Code code = code_of(touch.fact);
    const auto own = [&] { return touch.detail; };
    const auto theirs = [&] { return "it may use the output of " + by + ", which " + own(); };
    if (hit.seen_by == hit.step) out.run_hit_tests(hit.step, code, path, own, touch.widening);
    if (hit.seen_by != hit.step) out.run_all_tests(hit.step, code, path, theirs, touch.widening);
  }
  // A test's own work explains it best, so those come first.
  decltype(out.touched_tests) heirs;
  for (auto [by, tests] : seen.test_hits()) {
    const evidence::StoredFacts& facts = at.in.evidence->facts;
    const Reason own{code_of(by->fact), path, by->detail, by->widening};
    for (const auto& work :
         facts.names(Fact::Inherited, evidence::use_of(by->fact, by->subject, by->name))) {
      const EvidenceTestSet some = tests & at.recorded.users_in(facts.who(work)).tests;
      if (!some.any()) continue;
      tests = tests - some;
      heirs.push_back({some, own});
      heirs.back().reason.detail = fmt::format("depends on {}, which {}", work.name, own.detail);
    }
    out.touched_tests.push_back({tests, own});
  }
  out.touched_tests.insert(out.touched_tests.end(), heirs.begin(), heirs.end());
}

// Runs the steps that declare the file of a changed kernel which no recording launched.
void run_for_untested(const Context& at, const FileImpact& file, StepResults& out) {
  const std::string& path = file.change.path;
  std::set<std::string> reported;
  const auto run = [&](const Strings& kernels, std::optional<size_t> map) {
    for (const std::string& name : kernels) {
      if (reported.insert(name).second) out.untested.push_back({path, name});
    }
    if (!applies(Rule::KernelNeverLaunched, !kernels.empty())) return;
    const auto why = [&] { return sentence(Rule::KernelNeverLaunched, kernels.front()); };
    const StepSet declaring = steps_where(at, [&](const Step& step, size_t i) {
      return (!map || at.recorded.serves(*map, i)) &&
             declaration(step, file.change, true) != nullptr;
    });
    for (const size_t i : declaring.members())
      out.run_all_tests(i, Code::UntestedKernel, path, why);
  };
  run(file.untested, std::nullopt);
  for (const lang::BuildImpact& build : file.builds) {
    Strings names;
    for (const lang::BuildImpact::Kernel& kernel : build.kernels) {
      if (!at.recorded.ever_launched(kernel)) names.push_back(kernel.name);
    }
    run(names, build.map);
  }
}

void run_listed_tests(const Context& at, size_t step, StepResults& out) {
  const OwnRecording& own = at.recorded.own(step);
  for (const std::string& name : at.in.pipeline.steps[step].options.always_tests) {
    if (!applies(Rule::TestAlwaysRuns)) return;
    const Reason reason{Code::Always, "", sentence(Rule::TestAlwaysRuns, name)};
    out.run_hit_tests(step, reason.code, "", [&] { return reason.detail; });
    if (!own.has_tests() || at.recorded.subject() != Subject::Tests) continue;
    const auto ids = at.in.evidence->ids_of_tests(own.index);
    EvidenceTestSet tests;
    for (size_t test = 0; test < ids.size(); ++test) {
      if (evidence::names_test(name, ids[test]))
        tests.set(at.in.evidence->facts.bits_of_tests(own.index).first + test);
    }
    out.touched_tests.push_back({tests, reason});
    // It may have been renamed, and must still run.
    if (!tests.any())
      out.run_all_tests(step, Code::Always, "", [&] {
        return "no recorded test is " + name + ", which is listed under `always`";
      });
  }
}

}  // namespace

void run_for_change(const Context& at, StepResults& out) {
  const StepSet redefined = steps_where(at, [&](const Step& step, size_t /*index*/) {
    return applies(Rule::StepRedefined, at.changes.redefined.contains(step.key));
  });
  const auto& files = at.changes.pipeline_files;
  const auto is_new = [](size_t /*step*/) { return sentence(Rule::StepRedefined); };
  run_with_consumers(at, redefined, Code::DefinitionChanged,
                     files.size() == 1 ? *files.begin() : "", is_new, "whose definition changed",
                     out);

  for (size_t i = 0; i < at.in.pipeline.steps.size(); ++i) {
    const Step& step = at.in.pipeline.steps[i];
    if (applies(Rule::AlwaysRuns, step.options.always && !only_docs_changed(step, at.changes)))
      out.run_all_tests(i, Code::Always, "", [] { return sentence(Rule::AlwaysRuns); });
    if (!at.is_drift && !only_docs_changed(step, at.changes)) run_listed_tests(at, i, out);
  }

  if (!applies(Rule::ReadsHistory, at.in.evidence != nullptr)) return;
  for (const auto& reader : at.in.evidence->facts.names(Fact::History, "")) {
    const std::string did = sentence(Rule::ReadsHistory, reader.name);
    const auto own = [&](size_t /*step*/) { return "it " + did; };
    const StepSet readers = at.recorded.steps_in(at.in.evidence->facts.who(reader));
    run_with_consumers(at, readers, Code::HistoryRead, "", own, "which " + did, out);
  }
}

bool run_for_file(const Context& at, const FileEvidence& seen, StepResults& out) {
  run_image_users(seen, out);
  const bool everything = runs_everything(at, seen, out);
  run_unrecorded_readers(at, seen.file.change, out);
  run_hit_steps(at, seen, out);
  run_for_untested(at, seen.file, out);
  return everything;
}

void run_for_build_diff(const Context& at, const FileEvidence& seen, StepResults& out) {
  run_hit_steps(at, seen, out);
  const auto why = [] { return sentence(Rule::ProducerRanRebuiltCode); };
  for (size_t i = 0; i < at.in.pipeline.steps.size(); ++i) {
    if (applies(Rule::ProducerRanRebuiltCode, seen.touches_producer_of(i)) && !out.of(i).all_tests)
      out.run_all_tests(i, Code::Dependency, "", why);
  }
}

}  // namespace whittle::select
