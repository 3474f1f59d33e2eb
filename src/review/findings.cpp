#include "review/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/path.h"
#include "base/unicode.h"
#include "select/declared_use.h"

namespace whittle::review {
namespace {

using evidence::Fact;
using pipeline::Step;
using Kind = Finding::Kind;

constexpr std::array<std::pair<const char*, const char*>, 6> kKinds{{
    {"dead-pattern", "Patterns that match no file"},
    {"dangling-dependency", "Dependencies on steps that are not in the pipeline"},
    {"no-evidence", "Steps without usable evidence"},
    {"undeclared-use", "Steps that use files they do not declare"},
    {"unused-folder", "Folders that nothing uses: candidates for `ignore`"},
    {"unstarted-job", "Jobs that use files for which the workflow's paths do not start them"},
}};

std::string some_of(const Strings& names) {
  constexpr size_t kShown = 3;
  const std::string first = join(
      {names.begin(), names.begin() + static_cast<std::ptrdiff_t>(std::min(kShown, names.size()))},
      ", ");
  return names.size() <= kShown ? first
                                : fmt::format("{} and {} more", first, names.size() - kShown);
}

std::string advice(const select::RecordingStatus& status) {
  return fmt::format("{}; {}", status.cause, status.remedy());
}

class Checker {
 public:
  explicit Checker(const Checked& project) : in_(project), steps_(project.pipeline.steps) {}

  std::vector<Finding> run() {
    read_uses();
    dead_patterns();
    dangling();
    unstarted();
    for (size_t i = 0; in_.evidence != nullptr && i < steps_.size(); ++i) {
      if (can_run(steps_[i]) && steps_[i].options.record && !in_.decision.steps[i].status.usable())
        out_.push_back({Kind::NoEvidence,
                        steps_[i].key,
                        advice(in_.decision.steps[i].status),
                        {steps_[i].key}});
    }
    if (in_.evidence == nullptr) {
      out_.push_back({Kind::NoEvidence, "all", "there is no evidence, so paths decide"});
      return std::move(out_);
    }
    undeclared();
    std::set<std::string> targets;
    for (const Step& step : steps_) targets.insert(step.target);
    for (const std::string& target : targets) unused_folders(target);
    return std::move(out_);
  }

 private:
  static bool can_run(const Step& step) { return !step.disabled && step.dropped.empty(); }

  bool is_dead(const PathPattern& pattern) const {
    return !any(in_.files, [&](const auto& file) {
      return pattern.matches(file.first) ||
             (file.second != EntryKind::File && !pattern.text().starts_with("**") &&
              pattern.reaches_into(file.first));
    });
  }

  void dead_patterns() {
    std::map<std::string, std::optional<Strings>> users;  // set if the pattern is dead
    std::map<std::string, std::string> misread;
    const auto note = [&](const std::vector<PathPattern>& patterns, const std::string& user) {
      for (const PathPattern& pattern : patterns) {
        const auto [found, inserted] = users.try_emplace(pattern.text());
        std::optional<Strings>& own = found->second;
        if (inserted && (is_dead(pattern) || !pattern.misread().empty())) own.emplace();
        if (inserted) misread[pattern.text()] = pattern.misread();
        if (own && !has(*own, user)) own->push_back(user);
      }
    };
    for (const Step& step : steps_) {
      note(step.options.watch.include, step.key);
      for (const PathSet& set : step.paths.declared.value_or(std::vector<PathSet>()))
        note(set.include, step.key);
    }
    note(in_.config.user_ignore.include, "`ignore`");
    note(in_.config.user_run_all.include, "`run_all`");
    for (const config::Target& target : in_.config.targets)
      note(target.ignore.include, "`ignore` of " + target.name);
    for (const auto& [text, own] : users) {
      if (!own) continue;
      out_.push_back({Kind::DeadPattern, text, "in " + some_of(*own), *own});
      if (!misread[text].empty()) out_.back().detail += "; " + misread[text];
      std::erase_if(out_.back().steps,
                    [](const std::string& user) { return user.starts_with('`'); });
    }
  }

  void dangling() {
    for (const auto& [key, where] : in_.pipeline.dangling)
      out_.push_back({Kind::DanglingDependency, key, "at " + where});
  }

  void read_uses() {
    used_.resize(steps_.size());
    if (in_.evidence == nullptr) return;
    const auto& recordings = in_.evidence->recordings;
    const auto note = [&](const Bitmap& who, const std::string& path) {
      for (const size_t index : who.members()) {
        const auto step = index < recordings.size()
                              ? in_.pipeline.index.find(recordings[index].step)
                              : in_.pipeline.index.end();
        if (step != in_.pipeline.index.end()) used_[step->second].insert(path);
      }
    };
    const evidence::StoredFacts& facts = in_.evidence->facts;
    for (const auto& [path, kind] : in_.files) {
      for (const Fact fact : {Fact::Read, Fact::Imported}) note(facts.who(fact, path), path);
    }
    for (const evidence::BuildMap& map : in_.evidence->maps) {
      for (const evidence::BuildMap::Object& object : map.objects) {
        Bitmap who;
        for (const std::string& kernel : object.kernels) who |= facts.who(Fact::Launched, kernel);
        if (in_.files.contains(object.source)) note(who, object.source);
      }
    }
  }

  // whittle can only skip such a job, never start it.
  void unstarted() {
    std::map<std::string, std::set<std::string>> by_job;
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      if (!step.paths.binding) continue;
      for (const auto& [path, kind] : in_.files) {
        const bool starts = step.paths.declared ? select::declaration(step, {path}) != nullptr
                                                : !select::spares(step, {path});
        if (!starts && (used_[i].contains(path) || step.paths.named.plain_paths().contains(path) ||
                        step.options.watch.match(path) != nullptr))
          by_job[step.job].insert(path);
      }
    }
    for (const auto& [job, paths] : by_job)
      out_.push_back({Kind::Unstarted, job, some_of({paths.begin(), paths.end()}), {job}});
  }

  void undeclared() {
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      Strings paths;
      for (const std::string& path :
           step.paths.declared && !step.paths.binding && !step.options.always
               ? used_[i]
               : std::set<std::string>()) {
        if (select::declaration(step, {path}) == nullptr &&
            step.options.watch.match(path) == nullptr &&
            in_.config.run_all.match(path) == nullptr &&
            step.paths.named.file_or_folder({path}) == nullptr)
          paths.push_back(path);
      }
      if (!paths.empty())
        out_.push_back({Kind::UndeclaredUse, step.key, some_of(paths), {step.key}});
    }
  }

  bool is_wanted(const std::string& path, const std::vector<size_t>& own,
                 const std::string& target) const {
    const auto mapped = [&](const evidence::BuildMap& map) {
      return (map.target.empty() || map.target == target) && map.file(path);
    };
    const auto uses = [&](size_t i) {
      return used_[i].contains(path) || steps_[i].paths.named.surely({path}) ||
             steps_[i].options.watch.match(path) != nullptr ||
             select::declaration(steps_[i], {path}) != nullptr;
    };
    return path.starts_with('.') || in_.config.run_all.match(path) != nullptr ||
           any(in_.evidence->maps, mapped) || any(own, uses);
  }

  void unused_folders(const std::string& target) {
    std::vector<size_t> own;
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (steps_[i].target != target || !can_run(steps_[i])) continue;
      // What a step without evidence uses is not known.
      if (!in_.decision.steps[i].status.usable()) return;
      if (!steps_[i].options.gate) own.push_back(i);
    }
    const config::Target* settings = in_.config.target(target);
    std::set<std::string_view> wanted;
    std::map<std::string_view, size_t> idle;  // how many files of each are neither used nor ignored
    if (own.empty()) return;
    for (const auto& [path, kind] : in_.files) {
      const bool used = is_wanted(path, own, target);
      const bool ignored = in_.config.ignores(path) ||
                           (settings != nullptr && settings->ignore.match(path) != nullptr);
      for (std::string_view folder = parent_of(path); !folder.empty(); folder = parent_of(folder)) {
        if (used) wanted.insert(folder);
        if (!used && !ignored) ++idle[folder];
      }
    }
    for (const auto& [folder, count] : idle) {
      if (wanted.contains(folder) ||
          !(parent_of(folder).empty() || wanted.contains(parent_of(folder))))
        continue;
      out_.push_back({Kind::UnusedFolder, std::string(folder) + "/",
                      counted(count, "file") + (target.empty() ? "" : ", on " + target)});
    }
  }

  const Checked& in_;
  const std::vector<Step>& steps_;
  std::vector<std::set<std::string>> used_;  // by each step
  std::vector<Finding> out_;
};

}  // namespace

std::vector<Finding> find_faults(const Checked& project) { return Checker(project).run(); }

report::Summary summarise(const std::vector<Finding>& findings, const select::Decision& decision) {
  const auto errors = static_cast<size_t>(std::count_if(
      findings.begin(), findings.end(), [](const Finding& one) { return one.is_error(); }));
  report::Summary summary{
      counted(errors, "error") + ", " + counted(findings.size() - errors, "note"), {}, {}, {}};
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    report::Summary::List list{kKinds[kind].second, {}};
    for (const Finding& finding : findings) {
      if (finding.kind != static_cast<Kind>(kind)) continue;
      list.rows.push_back({finding.subject, finding.detail});
      list.important = finding.is_error();
    }
    if (!list.rows.empty()) summary.lists.push_back(std::move(list));
  }
  report::Summary::List standings{"Each step's recording status", {}};
  for (const select::StepDecision& step : decision.steps)
    standings.rows.push_back(
        {step.key, step.status.usable()
                       ? "whole"
                       : fmt::format("{} ({})", step.status.kind(), step.status.code())});
  if (!decision.evidence.empty()) summary.lists.push_back(std::move(standings));
  return summary;
}

OrderedJson to_json(const std::vector<Finding>& findings, const select::Decision& decision) {
  OrderedJson list = OrderedJson::array();
  for (const Finding& finding : findings) {
    list.push_back({{"kind", kKinds.at(static_cast<size_t>(finding.kind)).first},
                    {"error", finding.is_error()},
                    {"subject", valid_utf8(finding.subject)},
                    {"detail", valid_utf8(finding.detail)},
                    {"steps", finding.steps}});
  }
  OrderedJson standings = OrderedJson::array();
  for (const select::StepDecision& step : decision.steps) {
    const select::RecordingStatus& status = step.status;
    standings.push_back({{"step", step.key},
                         {"kind", status.kind()},
                         {"code", status.code()},
                         {"cause", valid_utf8(status.cause)},
                         {"remedy", status.remedy()}});
  }
  return {{"version", 1}, {"findings", list}, {"standings", standings}};
}

}  // namespace whittle::review
