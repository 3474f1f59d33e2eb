#include "collect/fold.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/path.h"
#include "evidence/kernel_name.h"
#include "recorder/format.h"

namespace whittle::collect {
namespace {

using evidence::Fact;

// What is known of one step and variant while its files come in.
struct Tally {
  struct Attempt {
    int64_t started = 0;
    int64_t milliseconds = 0;
    bool passed = false;
  };

  size_t index = 0;  // of its recording
  size_t expected_jobs = 1;
  std::map<std::tuple<int64_t, int64_t, std::string>, Attempt> jobs{};  // the last attempt at each
  size_t files_read = 0;
};

// What follows from a module's path alone. Thousands of jobs import the same ones.
struct Module {
  std::string path;
  std::vector<Bitmap*> imported;  // the facts that importing it sets
  Strings packages;               // the first names by which it can be imported
  std::unordered_map<std::string, Bitmap*> functions;
};
using Modules = std::unordered_map<std::string, Module>;

// Turns one file's records into facts.
class Reader {
 public:
  Reader(const Context& context, evidence::Draft& draft, Modules& known, Tally& tally,
         const RecordingFile& file)
      : context_(context),
        draft_(draft),
        known_(known),
        tally_(tally),
        recording_(draft.recordings[tally.index]),
        locator_(context.snapshot, file) {
    if (!locator_.dirty.empty()) spoil(locator_.dirty + " was not as the commit has it");
    file.for_each([&](char kind, std::string_view ids, std::string_view path) {
      if (kind == kRecordBinary) binary(ids, path);
    });
    file.for_each([&](char kind, std::string_view first, std::string_view text) {
      record(kind, first, text);
    });
    file.for_each([&](char kind, std::string_view package, std::string_view path) {
      if (kind == kRecordImporter && packages_.contains(package) && !is_own_module(path))
        add(Fact::Named, evidence::kAnyName);
    });
  }

 private:
  void add(Fact fact, std::string_view subject, std::string_view name = "") {
    Bitmap& who = draft_.facts.at(fact, subject, name);
    if (fact == Fact::Read && !who.test(tally_.index) && !subject.starts_with('.'))
      ++tally_.files_read;
    who.set(tally_.index);
  }

  void spoil(const std::string& problem) {
    if (recording_.problem.empty()) recording_.problem = problem;
  }

  // Notes the links on the way to `path`, and returns where it ends.
  std::string follow(const std::string& path) {
    Strings route = context_.snapshot.route(path);
    for (size_t i = 0; i + 1 < route.size(); ++i) {
      if (route[i] != route.back()) add(Fact::Read, route[i]);
    }
    if (context_.snapshot.odd.contains(route.back())) add(Fact::Read, route.back());
    return std::move(route.back());
  }

  void used(const std::string& path) {
    add(context_.snapshot.files.contains(path) ? Fact::Read : Fact::Sought, path);
  }

  void listed(const std::string& folder) {
    add(Fact::Listed, folder);
    add(Fact::Sought, folder);
  }

  void walked(const std::string& folder) {
    used(folder);
    const auto& ids = context_.snapshot.ids;
    for (auto file = ids.lower_bound(folder.empty() ? "" : folder + "/");
         file != ids.end() && is_below(file->first, folder); ++file) {
      add(Fact::Read, file->first);
      for (std::string_view part = file->first; part != folder;)
        add(Fact::Listed, part = parent_of(part));
    }
  }

  Module& module_of(const std::string& path) {
    const auto [found, fresh] = known_.try_emplace(path);
    Module& module = found->second;
    if (!fresh) return module;
    module.path = path;
    // A loader can be pointed at a file of any name.
    module.imported = {&draft_.facts.at(Fact::Imported, std::string(parent_of(path)) + "/"),
                       path.ends_with(".py") ? &draft_.facts.at(Fact::Imported, path)
                                             : &draft_.facts.at(Fact::Named, evidence::kAnyName)};
    for (std::string_view part = path; !part.empty(); part = parent_of(part)) {
      if (!context_.snapshot.files.contains(join_path(parent_of(part), "__init__.py")))
        module.packages.emplace_back(name_of(part).substr(0, name_of(part).find('.')));
    }
    return module;
  }

  const std::vector<Module*>& modules_at(std::string_view file) {
    const auto [found, fresh] = modules_.try_emplace(file);
    if (!fresh) return found->second;
    for (const std::string& located : locator_.locate_module(file)) {
      const std::string path = follow(located);
      if (!context_.snapshot.files.contains(path)) continue;
      Module& module = module_of(path);
      found->second.push_back(&module);
      for (Bitmap* who : module.imported) who->set(tally_.index);
      if (!path.ends_with(".py")) add(Fact::Read, path);
      packages_.insert(module.packages.begin(), module.packages.end());
    }
    return found->second;
  }

  void entered(Module& module, std::string_view function) {
    Bitmap*& who = module.functions[std::string(function)];
    if (who == nullptr) who = &draft_.facts.at(Fact::EnteredPython, module.path, function);
    who->set(tally_.index);
  }

  bool is_own_module(std::string_view file) { return !modules_at(file).empty(); }

  void launched(std::string_view symbol) {
    add(Fact::Launched, evidence::normal_kernel_name(symbol));
    // torch.compile numbers its copies of a Triton kernel, and Triton 2 appends its specialisation.
    const size_t suffix = symbol.rfind('_');
    if (!symbol.starts_with("_Z") && suffix != std::string_view::npos &&
        suffix + 1 < symbol.size() && is_digit(symbol[suffix + 1]))
      add(Fact::Launched, symbol.substr(0, suffix));
  }

  // A binary goes by its own name and by that of each mapped binary that it is a copy of.
  void binary(std::string_view ids, std::string_view path) {
    Strings& names = binaries_[std::string(path)];
    names.emplace_back(name_of(path));
    for (const std::string_view id : split(ids, " ")) {
      for (const evidence::KernelMap& map : draft_.maps) {
        for (const evidence::KernelMap::Binary& mapped : map.binaries) {
          if (has(mapped.ids, id) && !has(names, mapped.name)) names.push_back(mapped.name);
        }
      }
    }
    for (const std::string& name : names) add(Fact::Loaded, name);
  }

  void path_record(char kind, const std::string& path) {
    if (kind == kRecordPath) used(path);
    if (kind == kRecordListed) listed(path);
    if (kind == kRecordTree) walked(path);
    if (kind != kRecordModuleSought) return;
    for (const char* form : {"", ".py", "/__init__.py"}) add(Fact::Sought, follow(path + form));
  }

  void record(char kind, std::string_view first, std::string_view text) {
    switch (kind) {
      case kRecordPath:
      case kRecordListed:
      case kRecordTree:
      case kRecordModuleSought:
        for (const std::string& path : locator_.locate(text, kind == kRecordListed))
          path_record(kind, follow(path));
        break;
      case kRecordImported:
        modules_at(text);
        break;
      case kRecordPython:
        for (Module* module : modules_at(text)) entered(*module, first);
        break;
      case kRecordExamined:
        for (const Module* module : modules_at(text)) add(Fact::Examined, module->path, first);
        break;
      case kRecordReflected:
        for (const Module* module : modules_at(text)) add(Fact::Reflected, module->path);
        break;
      case kRecordName:
        add(Fact::Named, text);
        break;
      case kRecordModule:
        add(Fact::Holds, text);
        break;
      case kRecordHostFunction:
        for (const std::string& name : binaries_[std::string(text)])
          add(Fact::EnteredHost, name, first);
        break;
      case kRecordCudaKernel:
      case kRecordRocmKernel:
        launched(text);
        recording_.launched |=
            kind == kRecordCudaKernel ? evidence::kCudaKernels : evidence::kRocmKernels;
        break;
      case kRecordUnfollowed:
        if (!has(context_.config.harmless, name_of(text)))
          spoil(fmt::format("it ran {}, which {}", text, first));
        break;
      case kRecordProblem:
        spoil(std::string(text));
        break;
      case kRecordField:
      case kRecordImporter:
      case kRecordBlob:
      case kRecordBinary:
      case kRecordEnd:
        break;
      default:
        spoil("it has a record that this whittle does not know");
    }
  }

  const Context& context_;
  evidence::Draft& draft_;
  Modules& known_;
  Tally& tally_;
  evidence::Recording& recording_;
  Locator locator_;
  std::map<std::string, Strings> binaries_;
  std::unordered_map<std::string_view, std::vector<Module*>> modules_;  // by where they ran
  std::unordered_set<std::string_view> packages_;                       // of those
};

void conclude(const Tally& tally, size_t visible_files, evidence::Recording& recording) {
  std::set<std::pair<int64_t, int64_t>> shards;
  size_t expected = tally.expected_jobs;
  bool failed = false;
  for (const auto& [job, attempt] : tally.jobs) {
    shards.emplace(std::get<0>(job), std::get<1>(job));
    expected = std::max(expected, static_cast<size_t>(std::get<1>(job)));
    failed = failed || !attempt.passed;
    recording.milliseconds += static_cast<uint64_t>(attempt.milliseconds);
  }
  // The jobs of a matrix share one shard number and differ by name.
  const bool sharded =
      std::any_of(shards.begin(), shards.end(), [](auto& shard) { return shard.second > 1; });
  std::erase_if(shards, [&](auto& shard) { return static_cast<size_t>(shard.second) != expected; });
  const size_t reported = sharded ? shards.size() : tally.jobs.size();
  if (failed) recording.problem = "a job failed";
  if (reported < expected && recording.problem.empty())
    recording.problem = fmt::format("{} of its {} reported", reported, counted(expected, "job"));
  // In a tiny repository an ordinary step reads half of the files.
  recording.read_most_files =
      tally.files_read >= 20 ? tally.files_read * 2 > visible_files
                             : tally.files_read >= 4 && tally.files_read * 5 >= visible_files * 4;
}

}  // namespace

void fold(const Strings& files, const Context& context, evidence::Draft& draft,
          Warnings& warnings) {
  std::map<std::pair<std::string, std::string>, Tally> tallies;
  Modules modules;
  const auto tally_for = [&](const pipeline::Step& step, const std::string& variant) -> Tally& {
    const auto [slot, fresh] = tallies.emplace(std::pair(step.key, variant),
                                               Tally{draft.recordings.size(), step.work.jobs});
    if (fresh) {
      draft.recordings.push_back(
          {step.key, step.target, variant, draft.commit, draft.commit, context.commit_time, "",
           evidence::kCudaKernels | evidence::kRocmKernels | evidence::kFiles |
               evidence::kHostFunctions | evidence::kPythonFunctions});
    }
    return slot->second;
  };
  for (const std::string& path : files) {
    try {
      const RecordingFile file(path);
      const pipeline::Step* step = context.pipeline.find(file.step);
      if (!file.damage.empty()) {
        if (step != nullptr)
          draft.recordings[tally_for(*step, file.variant).index].problem =
              "one of its files is torn";
        throw Error(file.damage);
      }
      if (file.commit.size() < 7 || !draft.commit.starts_with(file.commit))
        throw Error("it is of the commit " + file.commit);
      if (step == nullptr) throw Error(fmt::format("the pipeline has no step '{}'", file.step));
      Tally& tally = tally_for(*step, file.variant);
      Tally::Attempt& last = tally.jobs[{file.shard, file.shards, file.job}];
      if (file.started > last.started || (file.started == last.started && !file.passed))
        last = {file.started, file.milliseconds, file.passed};
      if (!file.python_functions)
        draft.recordings[tally.index].covers &= ~uint32_t{evidence::kPythonFunctions};
      const Reader reader(context, draft, modules, tally, file);
    } catch (const Error& error) {
      warnings.push_back(fmt::format("set {} aside: {}", path, error.what()));
    }
  }
  const auto& ids = context.snapshot.ids;
  const auto visible = std::count_if(ids.begin(), ids.end(),
                                     [](auto& file) { return !file.first.starts_with('.'); });
  for (const auto& [key, tally] : tallies)
    conclude(tally, static_cast<size_t>(visible), draft.recordings[tally.index]);
}

}  // namespace whittle::collect
