#include "collect/reader.h"

#include <fmt/core.h>

#include "base/limits.h"
#include "base/path.h"
#include "collect/reached.h"
#include "evidence/kernel_name.h"
#include "recorder/format.h"
#include "select/images.h"

namespace whittle::collect {
namespace {

using evidence::Fact;
using evidence::UnusableReason;

const std::map<char, Fact> kFactsOfModules{{kRecordExamined, Fact::SignatureRead},
                                           {kRecordDocumented, Fact::DocstringRead},
                                           {kRecordQuoted, Fact::SourceRead},
                                           {kRecordLookedUp, Fact::LookedUp},
                                           {kRecordReflected, Fact::Reflected}};

Maps maps_of(const Maps& all, const std::string& target) {
  Maps maps = all;
  std::erase_if(maps, [&](auto* map) { return !map->target.empty() && map->target != target; });
  return maps;
}

class Reader {
 public:
  Reader(const RecordingFile& file, Shared& shared, RecordingTally& reading)
      : file_(file),
        context_(shared.context),
        draft_(shared.draft),
        products_(shared.products),
        known_(shared.modules),
        sources_(shared.sources),
        event_variables_(shared.event_variables),
        branch_questions_(shared.branch_questions),
        reading_(reading),
        recording_(draft_.recordings[reading.index]),
        locator_(context_.snapshot, file),
        listed_(maps_of(context_.maps, recording_.target), products_, file, locator_),
        notes_(file, draft_, reading.index, reading.suite) {}

  void run() {
    if (!locator_.dirty.empty())
      recording_.mark_unusable(UnusableReason::DirtyCheckout,
                               locator_.dirty + " was not as the commit has it");
    file_.for_each([&](char kind, std::string_view symbol, std::string_view path) {
      if (kind == kRecordEntry && symbol == "*") watched_.insert(path);
      if (kind == kRecordEntry && symbol == WHITTLE_NO_ADDRESS) stripped_.insert(path);
      if (kind == kRecordBranch) branch_asked_by(path);
    });
    reading_.handover.add(file_, context_.snapshot, locator_, products_, context_.config.known);
    reading_.suite.follow_output(file_, context_.config.known.show_output);
    notes_.for_each([&](char kind, std::string_view ids, std::string_view path) {
      if (kind == kRecordBinary) binary(ids, path);
    });
    const ReachedNames reached(file_);
    notes_.for_each([&](char kind, std::string_view first, std::string_view text) {
      record(kind, first, text);
      if (const std::string name = reached.of(kind, text); !name.empty() && !contains(name, " "))
        add(Fact::Reached, "", name);
    });
    notes_.for_each([&](char kind, std::string_view package, std::string_view path) {
      if (kind == kRecordImporter && packages_.contains(package) && !is_own_module(path))
        add(Fact::Named, evidence::kAnyName);
    });
  }

 private:
  void add(Fact fact, std::string_view subject, std::string_view name = "") {
    notes_.add(fact, subject, name);
  }

  // `for_the_build`: by a listed compile, or with no look at its content.
  void read(const std::string& path, bool for_the_build = false) {
    Bitmap& who = draft_.facts.at(Fact::Read, path);
    if (!who.test(reading_.index) && !path.starts_with('.')) ++reading_.files_read;
    who.set(reading_.index);
    notes_.add_to_tests(Fact::Read, path);
    reading_.only_came_across.try_emplace(path, true).first->second &= notes_.is_of_search();
    const Maps& maps = context_.maps;
    if (!any(maps, [&](auto* map) { return map->file(path).has_value(); })) return;
    bool& only = reading_.only_compiled.try_emplace(path, true).first->second;
    only = only && for_the_build && listed_.built_all_with(path);
  }

  // A path also needs its folders, which go with their last file.
  void sought(const std::string& path) {
    add(Fact::LookedFor, path);
    for (auto folder = parent_of(path); !folder.empty(); folder = parent_of(folder)) {
      if (context_.snapshot.folders.contains(folder)) return add(Fact::LookedFor, folder);
    }
  }

  // Notes the links on the way to `path`, and returns where it ends.
  std::string follow(const std::string& path) {
    Strings route = context_.snapshot.route(path);
    for (size_t i = 0; i + 1 < route.size(); ++i) {
      if (route[i] != route.back()) read(route[i]);
    }
    if (context_.snapshot.odd.contains(route.back())) read(route.back());
    return std::move(route.back());
  }

  void used(const std::string& path, bool for_the_build) {
    context_.snapshot.files.contains(path) ? read(path, for_the_build) : sought(path);
  }

  // A script that asks which event started the build may take another path in a pull request.
  void may_run(const std::string& path) {
    if (!reading_.asks_matter || !context_.snapshot.files.contains(path) || notes_.is_nobodys())
      return;
    const auto [found, inserted] = event_variables_.try_emplace(path);
    if (inserted && !context_.config.ignores(path) && !context_.pipeline.files.contains(path))
      found->second = context_.config.event_variable_in(text_of(path));
    if (!found->second.empty())
      recording_.mark_unusable(UnusableReason::AsksForEvent,
                               fmt::format("it used {}, which names {}", path, found->second));
    if (asked_for_branch_) may_ask_for_branch(path);
  }

  // Other projects' programs ask only to name a version or a report, unless the project tells them.
  void branch_asked_by(std::string_view program) {
    asked_for_branch_ = true;
    if (reading_.asks_matter && has(context_.config.known.shells, program))
      recording_.mark_unusable(UnusableReason::AsksForEvent,
                               "one of its scripts asks git for the branch");
  }

  void may_ask_for_branch(const std::string& path) {
    const config::Known& known = context_.config.known;
    const auto [found, inserted] = branch_questions_.try_emplace(path);
    if (inserted && !context_.config.ignores(path) && known.version_stamps.match(path) == nullptr)
      found->second = config::first_named(known.branch_questions, text_of(path));
    if (!found->second.empty())
      recording_.mark_unusable(UnusableReason::AsksForEvent,
                               fmt::format("it used {}, which asks git for the branch", path));
  }

  // "" for a file that is too large to be a script.
  std::string text_of(const std::string& path) const {
    try {
      return context_.snapshot.tree.content(path, limits::kSourceBytes).value_or("");
    } catch (const TooLarge&) {
      return "";
    }
  }

  // "out/../data" needs the folder "out", though it does not end there.
  void passed_through(std::string_view path) {
    for (size_t at = 0; (at = path.find("/..", at + 1)) != std::string_view::npos;) {
      for (const std::string& folder : locator_.locate(path.substr(0, at))) sought(follow(folder));
    }
  }

  // A step that fails below some coverage depends on every line that it measures.
  void handled(const std::string& path) {
    if (file_.every_line) return used(path, false);
    sought(path);
    if (context_.snapshot.files.contains(path)) add(Fact::ModulePackaged, path);
  }

  // A change to that image's inputs runs all of it, so its tests go by what they used in there.
  bool is_listed_builder() const {
    const auto& images = context_.config.images;
    return images && any(*images, [&](const config::ImageSpec& image) {
             return select::builders_of(image, context_.pipeline)
                 .test(context_.pipeline.index.at(recording_.step));
           });
  }

  void unfollowed(std::string_view program, std::string_view cause) {
    const config::Config& config = context_.config;
    if (has(config.harmless, name_of(program))) return;
    if (cause == WHITTLE_BUILDS_IMAGE && is_listed_builder()) {
      reading_.builds_image = true;
      return;
    }
    const auto declared = config.reads.find(name_of(program));
    if (declared == config.reads.end())
      return recording_.mark_unusable(UnusableReason::UnfollowedProgram,
                                      fmt::format("it ran {}, which {}", program, cause));
    // A new file that matches is found through its folder.
    for (const std::string_view folder : context_.snapshot.folders) {
      if (any(declared->second.include,
              [&](auto& pattern) { return pattern.reaches_into(folder); }))
        listed(std::string(folder));
    }
    listed("");
    for (const auto& [path, id] : context_.snapshot.ids) {
      if (declared->second.match(path) != nullptr) read(follow(path));
    }
  }

  void listed(const std::string& folder) {
    add(Fact::Listed, folder);
    add(Fact::LookedFor, folder);
  }

  void walked(const std::string& folder, bool contents) {
    used(folder, false);
    const auto& ids = context_.snapshot.ids;
    for (auto file = ids.lower_bound(folder.empty() ? "" : folder + "/");
         file != ids.end() && is_below(file->first, folder); ++file) {
      if (contents) read(file->first);
      for (std::string_view part = file->first; part != folder;)
        add(Fact::Listed, part = parent_of(part));
    }
  }

  Module& module_of(const std::string& path) {
    const auto [found, inserted] = known_.try_emplace(path);
    Module& module = found->second;
    if (!inserted) return module;
    module.path = path;
    // A loader can be pointed at a file of any name.
    module.imported = {&draft_.facts.at(Fact::Imported, std::string(parent_of(path)) + "/"),
                       path.ends_with(".py") ? &draft_.facts.at(Fact::Imported, path)
                                             : &draft_.facts.at(Fact::Named, evidence::kAnyName)};
    if (path.ends_with(".py")) module.itself = notes_.slot(Fact::Imported, path);
    for (std::string_view part = path; !part.empty(); part = parent_of(part)) {
      if (!context_.snapshot.files.contains(join_path(parent_of(part), "__init__.py")))
        module.packages.emplace_back(name_of(part).substr(0, name_of(part).find('.')));
    }
    return module;
  }

  const std::vector<Module*>& located_modules(std::string_view file) {
    // The records of one file lie side by side.
    if (last_modules_ != nullptr && last_modules_->first == file) return last_modules_->second;
    const auto [found, inserted] = modules_.try_emplace(file);
    if (inserted)
      notes_.for_all_tests([&, &modules = found->second] { find_modules(file, modules); });
    last_modules_ = &*found;
    return found->second;
  }

  // Whoever has the present record has imported them.
  const std::vector<Module*>& modules_at(std::string_view file) {
    const std::vector<Module*>& modules = located_modules(file);
    for (const Module* module : modules) {
      if (module->itself.tests != nullptr) notes_.add(module->itself);
    }
    return modules;
  }

  void find_modules(std::string_view file, std::vector<Module*>& modules) {
    for (const std::string& located : locator_.locate_module(file)) {
      const std::string path = follow(located);
      if (!context_.snapshot.files.contains(path)) continue;
      Module& module = module_of(path);
      modules.push_back(&module);
      for (Bitmap* who : module.imported) who->set(reading_.index);
      if (!path.ends_with(".py")) {
        read(path);
        add(Fact::Named, evidence::kAnyName);
      }
      packages_.insert(module.packages.begin(), module.packages.end());
    }
  }

  void entered(Module& module, std::string_view function) {
    auto found = module.functions.find(function);
    if (found == module.functions.end())
      found = module.functions
                  .emplace(function, notes_.slot(Fact::EnteredPython, module.path, function))
                  .first;
    notes_.add(found->second);
    notes_.add_heirs(Fact::EnteredPython, module.path, function);
    if (function != "<module>") used_at_import(Fact::EnteredPython, module.path, function);
  }

  // Visits the statements that used the present record, each with its module and its id there.
  template <class Visit>
  void for_each_statement(const Visit& visit) {
    for (const TestAttribution::Statement& statement : notes_.statements()) {
      for (const Module* module : located_modules(statement.file)) {
        const lang::StatementAt at = lang::statement_at(sources_, module->path, statement.line);
        visit(statement, evidence::joined(module->path, at.id), at.callees);
      }
    }
  }

  void used_at_import(Fact fact, std::string_view subject, std::string_view name) {
    for_each_statement([&](auto& statement, const std::string& id, auto& /*callees*/) {
      notes_.add_for(statement, Fact::UsedAtImport, evidence::use_of(fact, subject, name), id);
    });
  }

  // A fact of Python's, which may be that of an import's statement.
  void used_in_python(Fact fact, std::string_view subject, std::string_view name = "") {
    add(fact, subject, name);
    used_at_import(fact, subject, name);
  }

  void left_at_import(std::string_view module, std::string_view name) {
    const std::string left = evidence::joined(module, name);
    for_each_statement([&](auto& statement, const std::string& id, const Strings& callees) {
      notes_.add_for(statement, Fact::LeftAtImport, id, left);
      const std::string_view importing = evidence::parts_of(id).first;
      if (module == evidence::kOfNoModule) notes_.add_for(statement, Fact::SetsUp, importing, "");
      for (const std::string& callee : callees)
        notes_.add_for(statement, Fact::LeftByCall, callee, left);
    });
  }

  void unwatched(std::string_view file) {
    if (file != "/" && !is_own_module(file)) return;
    if (notes_.is_everybodys()) recording_.covers &= ~uint32_t{evidence::kPythonFunctions};
    if (file == "/") return add(Fact::Unwatched, "");
    for (const Module* module : modules_at(file)) add(Fact::Unwatched, module->path);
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
    for (std::string& name : products_.named_by(ids)) {
      loads_product_ = true;
      if (!has(names, name)) names.push_back(std::move(name));
    }
    for (const std::string& name : names) {
      add(Fact::Loaded, name);
      const auto all = products_.places_in(name, ids);
      for (const Products::Places* places : all) places_[{path, name}].insert(places);
      if (all.empty()) unplaced_.emplace(path, name);
      if (file_.entries && (stripped_.contains(path) ? all.empty() : !watched_.contains(path)))
        add(Fact::EnteredPatched, name, "?");
    }
  }

  // False if the map has no function at that address of the binary.
  bool entered_at(std::string_view hex, std::string_view path, const std::string& name) {
    const uint64_t address = std::strtoull(std::string(hex).c_str(), nullptr, 16);
    bool found = false;
    for (const Products::Places* places : places_[{path, name}]) {
      for (auto [at, end] = places->equal_range(address); at != end; ++at, found = true)
        add(Fact::EnteredPatched, name, at->second);
    }
    return found && !unplaced_.contains({path, name});
  }

  void entered_binary(std::string_view symbol, std::string_view path) {
    const bool numbered = !evidence::numbered_part(symbol).empty();
    const size_t mark = numbered || symbol.starts_with(WHITTLE_ADDRESS_MARK)
                            ? symbol.find(WHITTLE_ADDRESS_MARK[0])
                            : std::string_view::npos;
    for (const std::string& name : symbol == "*" ? Strings() : binaries_[std::string(path)]) {
      if (mark != 0)
        add(Fact::EnteredPatched, name, evidence::normal_kernel_name(symbol.substr(0, mark)));
      const bool placed =
          mark != std::string_view::npos && entered_at(symbol.substr(mark + 1), path, name);
      if (numbered && !placed) add(Fact::EnteredPatched, name, evidence::kNamedCase);
    }
  }

  void product_read(char kind, std::string_view tool, std::string_view path) {
    // A runner looks at every program before it starts some. A step that starts none of them looks
    // for another reason, such as their size. But a linker looks for archives that are not there.
    const auto product = products_.at(path);
    if (kind == kRecordLook && (loads_product_ || product == "")) return;
    if (!product || listed_.is_another_builds(path)) return;
    // Version 1 does not tell a load from a read.
    const bool moved = kind == kRecordMoved || kind == kRecordLook || listed_.has(tool) ||
                       (file_.version == 1 && !product->empty());
    add(moved ? Fact::ProductCopied : Fact::ProductRead, *product);
  }

  void metadata_read(std::string_view path) {
    const std::string_view folder = name_of(parent_of(path));
    if (is_one_of(name_of(path), "METADATA PKG-INFO") && folder.ends_with("-info"))
      add(Fact::Metadata, evidence::distribution_name(
                              folder.substr(0, std::min(folder.find('-'), folder.rfind('.')))));
  }

  void settings_read(const std::string& path, bool by_runner) {
    const bool exists = context_.snapshot.files.contains(path);
    if (!exists || !by_runner) sought(path);
    if (!exists) return;
    add(Fact::Settings, path, by_runner ? evidence::kOfRunner : "");
    // A cached build of the package opens none of the files that it names, and a cold one needs
    // them.
    const std::string text = text_of(path);
    for (const std::string_view word : split(text, "\"'\n")) {
      const std::string named = join_path(parent_of(path), word);
      if (context_.snapshot.files.contains(named)) add(Fact::LookedFor, named);
    }
  }

  void path_record(char kind, const std::string& path) {
    if (kind == kRecordListed) listed(path);
    if (kind == kRecordTree || kind == kRecordNames) walked(path, kind == kRecordTree);
    if (kind != kRecordModuleSought) return;
    for (const char* form : {"", ".py", "/__init__.py"}) add(Fact::LookedFor, follow(path + form));
  }

  void record(char kind, std::string_view first, std::string_view text) {
    // A function's file was opened too.
    if (kind != kRecordPython && text.starts_with('/')) passed_through(text);
    switch (kind) {
      case kRecordPath:
      case kRecordLook:
      case kRecordMoved:
      case kRecordToolRead:
        product_read(kind, first, text);
        if (kind == kRecordPath) metadata_read(text);
        for (const std::string& located : locator_.locate(text)) {
          const std::string path = follow(located);
          used(path,
               kind == kRecordLook || (first.starts_with(kIdOfCompile) && listed_.has(first)));
          if (kind == kRecordPath || kind == kRecordToolRead) may_run(path);
        }
        break;
      case kRecordPacked:
      case kRecordMeasured:
        product_read(kRecordMoved, "", text);
        for (const std::string& path : locator_.locate(text)) handled(follow(path));
        break;
      case kRecordUnwatched:
        unwatched(text);
        break;
      case kRecordOpenedBinary:
        for (const std::string& name : products_.named_by(first)) add(Fact::ProductRead, name);
        break;
      case kRecordHistory:
        if (!has(context_.config.harmless, text)) add(Fact::History, "", text);
        break;
      case kRecordNames:
      case kRecordListed:
      case kRecordTree:
      case kRecordModuleSought:
        for (const std::string& path : locator_.locate(text, kind == kRecordListed))
          path_record(kind, follow(path));
        break;
      case kRecordCreated:
      case kRecordAltered:
        if (is_below(clamped_path(text), clamped_path(file_.root)) &&
            !contains(text, "/__pycache__/"))
          add(Fact::Wrote, "");
        break;
      case kRecordSettings:
      case kRecordRunnerSettings:
        for (const std::string& path : locator_.locate(text))
          settings_read(follow(path), kind == kRecordRunnerSettings);
        break;
      case kRecordImported:
      case kRecordCollected:
      case kRecordImportedByRunner:
        product_read(kRecordPath, "", text);
        for (const Module* module : modules_at(text)) {
          may_run(module->path);
          if (notes_.has_tests() && kind != kRecordImportedByRunner)
            add(kind == kRecordImported ? Fact::RanImport : Fact::Collected, module->path);
        }
        break;
      case kRecordPython:
        for (Module* module : modules_at(text)) entered(*module, first);
        break;
      case kRecordExamined:
      case kRecordDocumented:
      case kRecordQuoted:
      case kRecordLookedUp:
      case kRecordReflected:
        for (const Module* module : modules_at(text))
          used_in_python(kFactsOfModules.at(kind), module->path, first);
        break;
      case kRecordImport:
        add(Fact::Trait, evidence::kRanPytest);
        break;
      case kRecordFirstImport:
        for (const Module* module : modules_at(text)) add(Fact::RanImport, module->path);
        break;
      case kRecordLeft:
        for (const Module* module : located_modules(text)) left_at_import(module->path, first);
        break;
      case kRecordLeftForAll:
        left_at_import(evidence::kOfNoModule, text);
        break;
      case kRecordExpected:
        add(Fact::ExpectedWrite, text, first);
        break;
      case kRecordTrait:
        if (text == evidence::kRanTest || text == evidence::kSkippedTest) {
          (text == evidence::kRanTest ? reading_.suite.any_ran : reading_.suite.any_skipped) = true;
        } else if (text.starts_with(kWordDraws)) {
          add(Fact::Trait, evidence::kDrewNumbers, text);
        } else if (text == kWordRunSkipped) {
          reading_.suite.a_run_skipped = true;
        } else {
          used_in_python(Fact::Trait, text);
        }
        break;
      case kRecordName:
        used_in_python(Fact::Named, text);
        break;
      case kRecordModule:
        draft_.facts.at(Fact::ModuleLoaded, text).set(reading_.index);  // as all its tests do
        break;
      case kRecordDistribution:
        // Not for the tests, whose facts may be carried over to a job with other packages.
        if (!first.ends_with(kWordFolder))
          draft_.facts.at(Fact::Installed, "", fmt::format("{} {}", first, text))
              .set(reading_.index);
        break;
      case kRecordHostFunction:
        for (const std::string& name : binaries_[std::string(text)])
          add(Fact::EnteredInstrumented, name, first);
        break;
      case kRecordEntry:
        entered_binary(first, text);
        break;
      case kRecordCudaKernel:
      case kRecordRocmKernel:
        launched(text);
        recording_.launched |=
            kind == kRecordCudaKernel ? evidence::kCudaKernels : evidence::kRocmKernels;
        break;
      case kRecordUnfollowed:
        unfollowed(text, first);
        break;
      case kRecordProblem:
        recording_.mark_unusable(UnusableReason::RecordsLost, std::string(text));
        break;
      case kRecordTest:
      case kRecordScope:
      case kRecordFollows:
      case kRecordAbout:
      case kRecordNeeded:
      case kRecordSurprise:
      case kRecordDivided:
      case kRecordGraph:
      case kRecordRunner:
      case kRecordNoTests:
      case kRecordCompile:
      case kRecordEveryLine:
      case kRecordMade:
      case kRecordReport:
      case kRecordBranch:
      case kRecordMark:
      case kRecordInstalled:
      case kRecordPackageSought:
      case kRecordOutputReader:
      case kRecordTestLog:
      case kRecordToolOutput:
      case kRecordImporter:
      case kRecordBlob:
      case kRecordWritten:
      case kRecordBinary:
      case kRecordEnd:
        break;
      default:
        recording_.mark_unusable(UnusableReason::Unstated,
                                 "it has a record that this whittle does not know, so upgrade it");
    }
  }

  const RecordingFile& file_;
  const Context& context_;
  evidence::EvidenceBuilder& draft_;
  const Products& products_;
  Modules& known_;
  lang::Sources& sources_;
  decltype(Shared::event_variables)& event_variables_;
  decltype(Shared::branch_questions)& branch_questions_;
  RecordingTally& reading_;
  evidence::Recording& recording_;
  Locator locator_;
  ListedTools listed_;
  FactWriter notes_;
  bool loads_product_ = false;
  bool asked_for_branch_ = false;
  std::map<std::string, Strings> binaries_;
  std::unordered_set<std::string_view> watched_;
  std::unordered_set<std::string_view> stripped_;  // and watched
  // By a binary's path and one of its names: the mapped binaries that it is a copy of.
  std::map<std::pair<std::string_view, std::string>, std::set<const Products::Places*>> places_;
  std::set<std::pair<std::string_view, std::string>> unplaced_;  // at some time it was of none
  std::unordered_map<std::string_view, std::vector<Module*>> modules_;  // by where they ran
  const decltype(modules_)::value_type* last_modules_ = nullptr;
  std::unordered_set<std::string_view> packages_;  // of those
};

}  // namespace

void read_records(const RecordingFile& file, Shared& shared, RecordingTally& reading) {
  Reader(file, shared, reading).run();
}

}  // namespace whittle::collect
