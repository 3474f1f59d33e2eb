// A change to an image's inputs runs every step that uses the image. But most Dockerfiles copy the
// whole repository somewhere, so "is copied" would fit every file. This file finds which stages a
// build needs, and how each of them uses the context's files.
//
//   FROM base AS deps
//   COPY . /src
//   RUN pip install -r /src/requirements.txt
//   FROM deps AS docs
//   RUN /src/docs/build.sh
//
// For the target `deps`, the context is Copied to /src. So the word /src/requirements.txt leads
// back to requirements.txt, which a RUN names. Nothing needs the stage `docs`, so its script is no
// source. A variable with no known value becomes kUnknown, and stands for any stage or path that it
// could.
#include "build/docker/stages.h"

#include <algorithm>
#include <set>

#include "base/budget.h"
#include "base/error.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/shell_words.h"

namespace whittle::docker {
namespace {

using Variables = std::map<std::string, std::string>;

// A folder or file in the image that came from the context.
struct Placement {
  std::string image_path;
  std::string context_path;
};

// What a stage hands on to those that are built on it.
struct Setting {
  Variables variables;  // of ARG and ENV alike: in BuildKit the later one wins
  std::string workdir;
  std::vector<Placement> placements;
};

struct Stage : Setting {
  std::string name;
  Strings uses;  // the stages, or outside images, that it builds on or copies from
  std::vector<const Instruction*> triggers;  // ONBUILD, for the stages built on this one
  std::vector<Source> sources;
  bool empty = false;  // it is only `FROM scratch`
};

// What it costs to copy.
uint64_t size_of(const Setting& stage) {
  uint64_t bytes = 0;
  for (const auto& [name, value] : stage.variables) bytes += 100 + name.size() + value.size();
  for (const auto& [image, context] : stage.placements) bytes += 64 + image.size() + context.size();
  return 10 * bytes;
}

bool is_remote(std::string_view source) {
  return contains(source, "://") || source.starts_with("git@");
}

// An empty `from` means the context, and a variable may be empty.
bool may_be_context(std::string_view from) {
  return from.find_first_not_of(kUnknown) == std::string_view::npos;
}

std::string inside(std::string_view workdir, std::string_view path) {
  return clamped_path(path.starts_with('/') ? std::string(path) : join_path(workdir, path));
}

class Planner {
 public:
  // Scripts are read only in the stages of `reached`, since that is most of the work.
  Planner(const Dockerfile& file, const Variables& args, std::set<size_t> reached)
      : escape_(file.escape), given_(args), reached_(std::move(reached)) {
    for (const Instruction& instruction : file.instructions) {
      if (instruction.name == "from") {
        begin_stage(instruction);
      } else if (stages_.empty()) {
        if (instruction.name != "arg") throw Error("there is an instruction before the first FROM");
        assign(instruction, global_);
      } else if (instruction.onbuild) {
        stages_.back().triggers.push_back(&instruction);
        apply_elsewhere(instruction, stages_.back());
      } else {
        apply(instruction, stages_.back());
      }
    }
    if (stages_.empty()) throw Error("there is no FROM");
  }

  std::set<size_t> reach(const config::ImageSpec& image, bool& target_found) const {
    std::vector<size_t> pending =
        image.target.empty() ? std::vector{stages_.size() - 1} : stages_named(image.target);
    target_found = !pending.empty();
    for (size_t i = 0; !target_found && i < stages_.size(); ++i) pending.push_back(i);
    for (const std::string& name : image.other_targets) {
      for (const size_t stage : stages_named(name)) pending.push_back(stage);
    }
    std::set<size_t> reached;
    while (!pending.empty()) {
      const size_t at = pending.back();
      pending.pop_back();
      if (!reached.insert(at).second) continue;
      for (const std::string& name : stages_[at].uses) {
        for (const size_t used : stages_named(name)) pending.push_back(used);
      }
    }
    return reached;
  }

  std::vector<Source> take_sources() {
    std::vector<Source> all;
    for (const size_t at : reached_) {
      for (Source& source : stages_[at].sources) {
        // Only a name that is no stage, or an empty one, may be a named context.
        const auto found = source.from.empty() ? std::vector<size_t>() : stages_named(source.from);
        if (any(found, [&](size_t other) { return !stages_[other].empty; })) continue;
        if (!found.empty()) source.use = Source::Use::Replaced;
        all.push_back(std::move(source));
      }
    }
    return all;
  }

 private:
  std::vector<size_t> stages_named(const std::string& name) const {
    const bool open = contains(name, kUnknown);
    const std::string wanted = lower(name);
    std::optional<Glob> pattern;
    if (open) pattern.emplace(replace_all(wanted, kUnknown, "**"), Glob::Dialect::Docker);
    std::vector<size_t> found;
    for (size_t i = 0; i < stages_.size(); ++i) {
      const std::string& own = stages_[i].name;
      if (name == std::to_string(i) ||
          (!own.empty() && (pattern ? pattern->matches(own) : own == wanted)))
        found.push_back(i);
    }
    return found;
  }

  std::string expanded(std::string_view word, const Stage& stage, bool keep_quotes = false) const {
    return expand(
        word, escape_,
        [&](const std::string& name) -> std::optional<std::string> {
          const auto found = stage.variables.find(name);
          if (found == stage.variables.end() || contains(found->second, kUnknown))
            return std::nullopt;
          return found->second;
        },
        keep_quotes);
  }

  void begin_stage(const Instruction& from) {
    const Strings words = split_arguments(from.arguments, escape_);
    if (words.empty()) throw Error("a FROM names no image");
    const std::string base = expanded(words[0], global_);
    const std::vector<size_t> parents = stages_named(base);
    Stage stage;
    std::vector<const Instruction*> triggers;
    for (const size_t parent : parents) {
      if (parents.size() == 1 && !contains(base, kUnknown))
        static_cast<Setting&>(stage) = stages_[parent];
      triggers.insert(triggers.end(), stages_[parent].triggers.begin(),
                      stages_[parent].triggers.end());
    }
    Budget::spend(size_of(stage) + 100 * triggers.size());
    stage.name = words.size() >= 3 ? lower(words[2]) : "";
    stage.uses = {base};
    stage.empty = base == "scratch";
    // Its triggers lie in a registry, and may copy anything.
    if (parents.empty() && contains(lower(base), "onbuild"))
      stage.sources.push_back({"*", Source::Use::Copied, from.line, "FROM"});

    stages_.push_back(std::move(stage));
    for (const Instruction* trigger : triggers) apply(*trigger, stages_.back());
  }

  void assign(const Instruction& instruction, Stage& stage) const {
    Strings words = split_arguments(instruction.arguments, escape_);
    const bool is_env = instruction.name == "env";
    if (is_env && words.size() > 1 && !contains(words[0], "=")) {
      words = {words[0] + "=" + join({words.begin() + 1, words.end()}, " ")};
    }
    // An ARG sees those before it on its line, but an ENV sees only the values from before it.
    Variables pending;
    Variables& values = is_env ? pending : stage.variables;
    for (const std::string& word : words) {
      const size_t equals = word.find('=');
      const std::string name = word.substr(0, equals);
      if (!is_env && given_.contains(name)) {
        values[name] = given_.at(name);
      } else if (equals != std::string::npos) {
        values[name] = expanded(word.substr(equals + 1), stage);
      } else if (global_.variables.contains(name)) {
        values[name] = global_.variables.at(name);
      }
    }
    for (const auto& [name, value] : pending) stage.variables[name] = value;
  }

  static void take_from(const std::string& from, const std::string& path, int line, Stage& stage) {
    if (!contains(from, kUnknown))
      stage.sources.push_back(
          {clamped_path(path), Source::Use::Outside, line, "COPY", lower(from)});
  }

  void copy(const Instruction& instruction, Stage& stage) const {
    const Strings words = split_arguments(instruction.arguments, escape_);
    for (const std::string& flag : instruction.flags) {
      if (!flag.starts_with("--from=")) continue;
      const std::string from = stage.uses.emplace_back(expanded(flag.substr(7), stage));
      if (may_be_context(from)) continue;
      for (size_t i = 0; i + 1 < words.size(); ++i)
        take_from(from, expanded(words[i], stage), instruction.line, stage);
      return;
    }
    if (words.size() < 2) throw Error("a COPY or ADD has no destination");
    const std::string destination = inside(stage.workdir, expanded(words.back(), stage));
    for (size_t i = 0; i + 1 < words.size(); ++i) {
      const std::string source = expanded(words[i], stage);
      if (words[i].starts_with("<<") || is_remote(source)) continue;
      stage.sources.push_back({clamped_path(source), Source::Use::Copied, instruction.line,
                               instruction.name == "add" ? "ADD" : "COPY"});
      stage.placements.push_back({destination, clamped_path(source)});
    }
  }

  void mount(std::string_view options, int line, Stage& stage) const {
    Variables fields{{"type", "bind"}};
    const std::string text = expanded(options, stage);
    for (const std::string_view field : split(text, ",")) {
      const size_t equals = field.find('=');
      std::string key = lower(field.substr(0, equals));
      if (key == "src") key = "source";
      if (key == "dst" || key == "destination") key = "target";
      if (equals != std::string_view::npos) fields[key] = field.substr(equals + 1);
    }
    stage.uses.push_back(fields["from"]);
    if (lower(fields["type"]) != "bind" && !contains(fields["type"], kUnknown)) return;
    if (!may_be_context(fields["from"])) {
      take_from(fields["from"], fields["source"], line, stage);
    } else {
      stage.sources.push_back(
          {clamped_path(fields["source"]), Source::Use::Copied, line, "RUN --mount"});
      stage.placements.push_back(
          {inside(stage.workdir, fields["target"]), clamped_path(fields["source"])});
    }
  }

  void run(const Instruction& instruction, Stage& stage) const {
    for (const std::string& flag : instruction.flags) {
      if (flag.starts_with("--mount="))
        mount(std::string_view(flag).substr(8), instruction.line, stage);
    }
    read_script(instruction, stage);
  }

  // Finds the context's files and folders that an instruction's words may name.
  void read_script(const Instruction& instruction, Stage& stage) const {
    if (!reached_.contains(stages_.size() - 1)) return;
    const std::string raw = instruction.arguments + "\n" + instruction.heredocs;
    // The shell's own defaults, as in ${X:-a.sh}, are lost in the expansion.
    ShellWords found = shell_words(replace_all(expanded(raw, stage, true), kUnknown, "*") +
                                   (contains(raw, ":-") ? raw : ""));
    for (std::string& word : found.words) {
      // pip's "./package[extra]", or a class at the end of a pattern.
      if (word.ends_with(']') && contains(word, "["))
        word.replace(word.rfind('['), word.size(), "*");
    }
    const bool is_run = instruction.name == "run";
    const std::string_view name = is_run ? "RUN" : instruction.name == "env" ? "ENV" : "ENTRYPOINT";
    if (is_run) found.words.emplace_back(".");  // `make` uses the folder that it is in
    Strings folders{stage.workdir};
    for (const std::string& entered : found.folders) {
      if (folders.size() < 16)
        folders.insert(folders.end(),
                       {inside(folders.back(), entered), inside(stage.workdir, entered)});
    }
    std::sort(found.words.begin(), found.words.end());
    found.words.erase(std::unique(found.words.begin(), found.words.end()), found.words.end());
    for (const std::string& word : found.words) {
      if (word.starts_with('-') || word.size() > 1024 || (word != "." && !any(word, is_alpha)))
        continue;
      const auto add = [&](std::string path, bool may_be_folder) {
        if (path.empty()) return;
        Budget::spend(1000 + 10 * path.size());
        stage.sources.push_back({std::move(path),
                                 may_be_folder ? Source::Use::RunFolder : Source::Use::RunFile,
                                 instruction.line, name});
      };
      for (const std::string& start : folders) {
        const std::string path = inside(start, word);
        for (const auto& [image_path, context_path] : stage.placements) {
          if (is_below(path, image_path))
            add(join_path(context_path, relative_to(path, image_path)), is_run);
        }
      }
      // Files also arrive by way of other stages, so any tail of the word may name one.
      const std::string path = clamped_path(word);
      for (size_t at = 0; at < path.size(); at = std::min(path.find('/', at), path.size()) + 1) {
        if (path.find_first_not_of("*.", at) != std::string::npos) add(path.substr(at), false);
      }
    }
  }

  void apply(const Instruction& instruction, Stage& stage) const {
    Budget::spend(1000 + 10 * instruction.arguments.size());
    const std::string& name = instruction.name;
    stage.empty = stage.empty && !is_one_of(name, "copy add run");
    if (name == "arg" || name == "env") assign(instruction, stage);
    if (name == "copy" || name == "add") copy(instruction, stage);
    if (name == "run") run(instruction, stage);
    if (name == "entrypoint" || name == "env") read_script(instruction, stage);
    if (name == "workdir")
      stage.workdir = inside(stage.workdir, expanded(instruction.arguments, stage));
  }

  // A trigger may also fire in another Dockerfile's build, whose context may be any folder.
  void apply_elsewhere(const Instruction& trigger, Stage& stage) const {
    const size_t first = stage.sources.size();
    apply(trigger, stage);
    for (size_t i = first, end = stage.sources.size(); i < end; ++i) {
      Source source = stage.sources[i];
      if (source.pattern.empty() || !source.from.empty()) continue;
      source.pattern = join_path(kUnknown, source.pattern);
      stage.sources.push_back(std::move(source));
    }
  }

  char escape_;
  const Variables& given_;
  std::set<size_t> reached_;
  Stage global_;
  std::vector<Stage> stages_;
};

}  // namespace

Build plan_build(const Dockerfile& file, const config::ImageSpec& image) {
  Build build;
  build.sources =
      Planner(file, image.args, Planner(file, image.args, {}).reach(image, build.target_found))
          .take_sources();
  return build;
}

}  // namespace whittle::docker
