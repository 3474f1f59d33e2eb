// Follows what an edit of one module changes, to the recordings and tests that may have used it.
//
// `load` is edited. The recording has that line 9 of `shop.py`, `PRICES = load()`, entered it. So
// `PRICES` has changed. The index has that `total` mentions `PRICES`, and the recording that
// `test_total` entered `total`. That test is touched, and no other that imports `shop`.
//
// Names are followed, not resolved. A bare name is its own module's. An attribute is a module's if
// it follows that module's name, or whatever it follows once the module is kept as a value. An
// import or an alias passes the change on to another name. Whatever is found counts only for
// recordings that imported the changed module.
#pragma once

#include <deque>
#include <map>
#include <tuple>
#include <utility>

#include "lang/language.h"
#include "lang/python/gains.h"
#include "lang/python/loaders.h"
#include "lang/python/resolver.h"
#include "lang/python/widenings.h"
#include "lang/touch.h"

namespace whittle::lang::python {

// How much of a name's meaning changed. Each includes the ones before it.
enum class Depth : uint8_t {
  Docstring,
  Kernel,   // what it does on the GPU
  Altered,  // the same function or class, with other members or parameters
  Rebound,  // another object
  Gone,     // using it may fail
};

class Impact {
 public:
  using Index = std::function<NameIndex&()>;

  // What all the changed files share.
  struct Setting {
    const evidence::Evidence& evidence;
    Index index;
    Resolver& before;
    Resolver& after;
    const Options& options;
    const Gains* gains;            // null if no Python has drifted, unless `is_bound`
    bool is_bound = false;         // it finds all that could use the change, and not all that did
    size_t most_steps = SIZE_MAX;  // of a bound; it is then cut short
    bool is_near = false;  // it takes no module to be loaded by a name that the drift did not add
  };

  // A new module has no importers, so it is given the recordings that will collect it.
  Impact(const Setting& setting, FileImpact& file, const Bitmap& collectors = {});

  // Touches all the importers, with all their tests; or all but those of the `spared` recordings.
  void widen(std::string_view code, const std::string& why, const Bitmap& spared = {});
  // The import may fail. That starts each importing step, whose collection then shows the error,
  // and runs only the tests that import the module by themselves.
  void may_raise(std::string_view code, const std::string& why);
  // The same, for those that have not loaded `module`.
  void require_loaded(const std::string& module);
  // Something may have hidden that the module's import failed, and the cause may be gone.
  void may_be_repaired(const std::string& module);
  // Follows what a new or removed statement of the changed module writes, as far as its source and
  // the recording tell. The job checks that there is no more. Returns the names that it binds.
  Names acts(const Entity& entity, bool added);
  // The same for all the statements of a module of the repository that is loaded for the first
  // time.
  void loads(const std::string& path);
  // Follows what importing that module left in others, which may now be missing.
  void unloads(const std::string& path);
  // Runs the entity's statement anew if that may have read its docstring or signature, as `trait`
  // says.
  void if_inspected(const Entity& entity, std::string_view trait);
  // Whoever may have found this class of the changed module among the subclasses of another.
  void family(std::string_view name) { family(path_, name); }
  // Whoever has this fact of the changed module.
  void users(evidence::Fact fact, const std::string& name, const std::string& detail);
  // Whoever has the fact Named for this word.
  void unfiled_users(std::string_view word, const std::string& detail);
  // Tells the job which names are taken for changed.
  void finish();
  // Whoever launched a kernel that this function tunes.
  void tunes(std::string_view name);
  bool has_tests() const { return facts_.has_tests(); }
  // True if every importer of the changed module has imported this one too.
  bool all_imported(const std::string& path) const {
    return importers_.subset_of(who(evidence::Fact::Imported, path));
  }
  // True if some module takes all the changed module's names with `import *`.
  bool is_imported_whole() { return !readers(from_key(path_, "*")).empty(); }
  // True if the changed module is one of tests.
  bool is_collected() const { return facts_.who(evidence::Fact::Collected, path_).any(); }
  Bitmap who(evidence::Fact fact, std::string_view subject) const {
    return facts_.who(fact, subject);
  }
  // Whoever entered, or launched, this function of the changed module. False if nobody did.
  bool function(const std::string& name);
  // Whoever takes an attribute of this name, other than to call it.
  void method_readers(std::string_view name);
  // A class has lost this member.
  void member_gone(std::string_view name);
  bool is_module(const std::string& dotted) const {
    return facts_.who(evidence::Fact::ModuleLoaded, dotted).any();
  }
  void kernel(const std::string& name, bool triton);
  // False if nothing is known to use the name.
  // `borrowed`: an import binds it.
  bool follow(std::string_view name, Depth depth, bool borrowed = false);
  // While it lives, a test is touched only if it has the trait. That ends where a statement at
  // import computes with what changed.
  class RequireTrait {
   public:
    RequireTrait(Impact& impact, std::string_view trait)
        : impact_(impact), outer_(std::exchange(impact.trait_, trait)) {}
    ~RequireTrait() { impact_.trait_ = outer_; }
    RequireTrait(const RequireTrait&) = delete;
    RequireTrait& operator=(const RequireTrait&) = delete;

   private:
    Impact& impact_;
    std::string_view outer_;
  };
  static constexpr std::string_view kNoTest = "(none)";
  // Whoever runs the code that the index has under `key`.
  void users_of(const std::string& key, const std::string& clause);

  // Whoever ran code that has gained this key of Gains.
  void gained(const std::string& key, std::string_view what);
  // For a bound: these names of the module have changed.
  void could_use(const FileImpact& file, const Strings& names, bool acts_at_import);
  void could_read(const std::string& path);
  void could_use_anything();
  void could_leave_state();
  const Bitmap& bound() const { return touched_; }

  // True if an import ran some of the edited code.
  bool ran_statements() const { return !statements_.empty(); }
  bool was_cut_short() const { return steps_ > setting_.most_steps; }
  bool done() const { return importers_.subset_of(touched_); }

 private:
  struct PendingName {
    std::string module;
    std::string name;
    Depth depth;
    bool launched = false;  // a kernel whose launches the recordings show
    bool has_init = false;  // a class whose own __init__ was entered, as by any call of it
    bool borrowed = false;
    std::string_view trait{};
    std::string chain{};
    bool written = false;  // a statement put something into it
  };

  bool touch(evidence::Fact fact, std::string_view subject, std::string_view name,
             const Bitmap& who, const std::function<std::string()>& detail,
             std::string_view widening = "");
  // Whoever has the fact, be that a test or an import's statement. Of statements, those are spared
  // that only wrote to `table`.
  bool used(evidence::Fact fact, std::string_view subject, std::string_view name,
            const std::function<std::string()>& detail, const PendingName* table = nullptr);
  bool entered(std::string_view module, const std::string& name, const std::string& clause,
               const PendingName* table = nullptr);
  bool any_member(evidence::Fact fact, std::string_view module, const std::string& owner,
                  std::string_view verb);
  // The names that may stand before an attribute of the module, with "" for member_key()'s other
  // mentions; none if any variable may hold the module.
  const std::optional<Strings>& spellings_of(const std::string& module);
  void family(const std::string& module, std::string_view name);

  // impact_at_import.cpp. A statement that is not edited reads what changed. `mention` may be "".
  void evaluates(const Reader& reader, std::string_view mention, const std::string& clause,
                 const PendingName* table = nullptr);
  // `statement` is a module and an id, joined.
  void run_again(std::string_view statement, const std::string& why);
  void run_again(Resolver& side, const std::string& module, const Entity& entity);
  void follow_compound(Resolver& side, const std::string& module, const Entity& entity);
  // Unless the statement itself `is_edited`, a value that the job compares is taken to stay.
  void follow_left(evidence::Fact fact, std::string_view subject, bool is_edited = false);
  void follow_visible(Resolver& side, const std::string& module, const Entity& entity);
  void follow_handed_over(const Entity& entity);
  void follow_keys(const Entity& entity);
  bool has_trait(std::string_view statement, std::string_view trait) const;
  bool wrote(std::string_view statement, const PendingName& table) const;
  bool only_stores(const Reader& function, const PendingName& table);
  void raises(std::string_view module, const Bitmap& importers,
              const std::function<std::string()>& detail, std::string_view widening = "");
  std::string dotted_name(const std::string& module);
  void narrow_to_users_of(const std::string& module);
  void collected(const PendingName& changed);
  // What a module imports is seldom taken from it, and only by code that names the module. These
  // are the recorded modules that do; none if any may take the name.
  std::optional<std::set<std::string_view>> holders_of(const PendingName& changed);

  // impact_of_drift.cpp.
  bool is_recorded(std::string_view module) const {
    return who(evidence::Fact::Imported, module).any();
  }
  void visit(const Reader& reader, const std::string& clause);
  void gained(const PendingName& changed);
  void start_new_tests(std::string_view module);
  void follow_callers(std::string_view module, const std::string& function);
  bool is_too_far() { return ++steps_ > setting_.most_steps; }

  // impact_bound.cpp.
  void could_run(const std::string& module, const std::string& function);
  std::vector<Reader> with_access(Access access, const std::string& module);
  std::vector<Reader> with_any_of(const Strings& keys, bool only_gains = false);
  void could_import(const std::string& importer, const std::string& module);
  Bitmap entered_any(const std::vector<Reader>& functions) const;
  Bitmap loaders_of_neighbours(const std::string& module);
  void could_load(const std::string& module);
  // Whoever could come by the name without mentioning it.
  void could_find(const PendingName& changed);

  bool launched(std::string_view module, const std::string& name, const std::string& clause);
  std::vector<Reader> readers(const std::string& key);
  void push(PendingName changed);
  void push(std::string_view module, std::string_view name, Depth depth, bool written = false);
  const std::string& chain() const { return chain_.empty() ? cause_ : chain_; }
  void drain();
  void visit(const PendingName& changed);
  void visit(const PendingName& changed, const Reader& reader);

  const Setting& setting_;
  const evidence::StoredFacts& facts_;
  const Index& index_;
  FileImpact& file_;
  const std::string& path_;
  Bitmap importers_;
  Bitmap blind_;  // recordings that say nothing of imports
  Bitmap touched_;
  std::optional<Bitmap> within_;  // the only ones that can reach the name that is being followed
  std::set<std::pair<const Entity*, std::string_view>> acted_;  // each with the trait
  std::set<std::string> statements_;                            // that run anew
  std::map<std::string, std::optional<Strings>> spellings_;
  std::set<std::string> loaded_;
  std::set<std::pair<Access, std::string>> accessed_;
  Strings unloaded_;  // the modules that could_load() is at
  std::optional<ReaderTable> own_;
  std::map<std::tuple<std::string, std::string, std::string_view>, Depth> seen_;
  std::string_view trait_;
  std::map<std::string_view, Bitmap> with_trait_;
  std::deque<PendingName> pending_;
  std::string cause_;  // the edited name that is being followed
  std::string chain_;  // from what is at hand back to that: "B, and so A"; "" if it is that one
  size_t steps_ = 0;   // that a bound has taken
  bool draining_ = false;
  bool widened_ = false;
  bool raised_ = false;
  bool used_ = false;
  bool tested_ = false;
  // The traits for which each was done.
  std::set<std::string_view> reflected_;
  std::set<std::pair<std::string, std::string_view>> gained_;
  std::set<std::tuple<std::string, std::string, std::string_view>> families_;
};

}  // namespace whittle::lang::python
