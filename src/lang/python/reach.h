// Follows a changed module-level name to the recordings that may have used it.
//
// Names are followed, not resolved: a bare name is its own module's, an attribute may be any
// module's, and an import or an alias passes the change on to another name. Whatever is found
// counts only for recordings that imported the changed module.
#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "lang/python/effects.h"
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

class Reach {
 public:
  using Index = std::function<NameIndex&()>;

  // What all the changed files share.
  struct Setting {
    const evidence::Evidence& evidence;
    Index index;
    Resolver& before;
    Resolver& after;
    const Strings& pure;
    bool exhaustive;  // it goes on when every importer is touched already
  };

  // A new module has no importers, so it is given the recordings that will collect it.
  Reach(const Setting& setting, FileImpact& file, const Bitmap& collectors = {});

  // Touches all the importers, with all their tests; or all but those of the `spared` recordings.
  void widen(std::string_view code, const std::string& why, const Bitmap& spared = {});
  // The import may fail. That starts each importing step, whose collection then shows the error,
  // and runs only the tests that import the module by themselves.
  void may_raise(std::string_view code, const std::string& why);
  // The same, for those that have not loaded `module`.
  void require_loaded(const std::string& module);
  // Follows what a statement of the changed module writes, and returns the names that it binds.
  Names acts(const Entity& entity, bool added);
  // Follows all that it does to load a module of the repository for the first time.
  void loads(const std::string& path);
  // True if the decorators of this entity may run code that reads docstrings or signatures, as
  // `key` says.
  bool is_inspected(const Entity& entity, std::string_view key);
  // Whoever launched a kernel that this function tunes.
  void tunes(std::string_view name);
  bool has_tests() const { return facts_.has_tests(); }
  // True if every importer of the changed module has imported this one too.
  bool all_imported(const std::string& path) const {
    return importers_.subset_of(who(evidence::Fact::Imported, path));
  }
  // True if the changed module is one of tests.
  bool is_collected() const { return facts_.who(evidence::Fact::Collected, path_).any(); }
  Bitmap who(evidence::Fact fact, std::string_view subject) const {
    return facts_.who(fact, subject);
  }
  // Whoever entered, or launched, this function of the changed module. False if nobody did.
  bool function(const std::string& name);
  void examined(const std::string& name);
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
  class Needing {
   public:
    Needing(Reach& reach, std::string_view trait)
        : reach_(reach), outer_(std::exchange(reach.trait_, trait)) {}
    ~Needing() { reach_.trait_ = outer_; }
    Needing(const Needing&) = delete;
    Needing& operator=(const Needing&) = delete;

   private:
    Reach& reach_;
    std::string_view outer_;
  };
  static constexpr std::string_view kNoTest = "(none)";
  // Whoever runs the code that the index has under `key`.
  void users_of(const std::string& key, const std::string& clause);

  bool done() const { return !exhaustive_ && importers_.subset_of(touched_); }

 private:
  struct Lead {
    std::string module;
    std::string name;
    Depth depth;
    bool launched = false;  // a kernel whose launches the recordings show
    bool borrowed = false;
    std::string_view trait{};
  };

  bool touch(evidence::Fact fact, std::string_view subject, std::string_view name,
             const Bitmap& who, const std::function<std::string()>& detail,
             std::string_view widening = "");
  bool entered(std::string_view module, const std::string& name, const std::string& clause);
  bool any_member(evidence::Fact fact, std::string_view module, const std::string& owner,
                  std::string_view verb);
  // reach_at_import.cpp. A statement that is not edited reads what changed. `mention` may be "".
  void evaluates(const Reader& reader, std::string_view mention, const std::string& clause);
  Names follow_effect(Resolver& side, const std::string& module, const Entity& entity,
                      const std::string& cause);
  void follow_compound(Resolver& side, const std::string& module, const Entity& entity,
                       const std::string& cause);
  void raises(std::string_view module, const Bitmap& importers,
              const std::function<std::string()>& detail, std::string_view widening = "");
  void narrow_to_users_of(const std::string& module);
  void collected(const Lead& lead);
  void note_keyed_readers(const Effect::Name& table);
  std::set<std::string_view> holders_of(const std::string& module);

  bool launched(std::string_view module, const std::string& name, const std::string& clause);
  std::vector<Reader> readers(const std::string& key);
  void push(Lead lead);
  void drain();
  void visit(const Lead& lead);
  void visit(const Lead& lead, const Reader& reader);

  const Setting& setting_;
  const evidence::StoredFacts& facts_;
  const Index& index_;
  bool exhaustive_;
  FileImpact& file_;
  const std::string& path_;
  Bitmap importers_;
  Bitmap blind_;  // recordings that say nothing of imports
  Bitmap touched_;
  std::optional<Bitmap> within_;  // the only ones that can reach the name that is being followed
  std::set<Effect::Name>
      writers_;  // their reads at import are those of the statements that call them
  std::set<const Entity*> acted_;
  std::set<std::string> loaded_;
  std::optional<ReaderTable> own_;
  std::map<std::tuple<std::string, std::string, std::string_view>, Depth> seen_;
  std::string_view trait_;
  std::map<std::string_view, Bitmap> with_trait_;
  std::vector<Lead> pending_;
  std::string cause_;  // the edited name that is being followed
  bool draining_ = false;
  bool widened_ = false;
  bool raised_ = false;
  bool used_ = false;
  bool tested_ = false;
  // The traits for which each was done.
  std::set<std::string_view> reflected_;
  std::set<std::string_view> subclassed_;
};

}  // namespace whittle::lang::python
