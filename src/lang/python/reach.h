// Follows a changed module-level name to the recordings that may have used it.
//
// Names are followed, not resolved: a bare name is its own module's, an attribute may be any
// module's, and an import or an alias passes the change on to another name. Whatever is found
// counts only for recordings that imported the changed module.
#pragma once

#include <map>

#include "lang/python/name_index.h"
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

  // If `exhaustive`, it goes on when every importer is touched already.
  Reach(const evidence::Evidence& evidence, Index index, const Outline& after, bool exhaustive,
        FileImpact& file);

  // Touches all the importers, or those that have not loaded `module`.
  void widen(std::string_view code, const std::string& why);
  void require_loaded(const std::string& module);
  // Whoever entered, or launched, this function of the changed module. False if nobody did.
  bool function(const std::string& name);
  void examined(const std::string& name);
  // A class has lost this member.
  void member_gone(std::string_view name);
  bool is_module(const std::string& dotted) const {
    return facts_.who(evidence::Fact::Holds, dotted).any();
  }
  void kernel(const std::string& name, bool triton);
  // False if nothing is known to use the name.
  bool follow(std::string_view name, Depth depth);
  // Whoever runs the code that the index has under `key`.
  void users_of(const std::string& key, const std::string& clause);

  bool done() const { return !exhaustive_ && importers_.subset_of(touched_); }

 private:
  struct Lead {
    std::string module;
    std::string name;
    Depth depth;
    bool launched = false;  // a kernel whose launches the recordings show
  };

  bool touch(evidence::Fact fact, std::string_view subject, std::string_view name,
             const Bitmap& who, const std::function<std::string()>& detail,
             std::string_view widening = "");
  bool entered(std::string_view module, const std::string& name, const std::string& clause);
  bool any_member(evidence::Fact fact, std::string_view module, const std::string& owner,
                  std::string_view verb);
  void imported(std::string_view module, const std::string& clause);
  bool launched(std::string_view module, const std::string& name, const std::string& clause);
  std::vector<Reader> readers(const std::string& key);
  void push(Lead lead);
  void drain();
  void visit(const Lead& lead);
  void visit(const Lead& lead, const Reader& reader);

  const evidence::StoredFacts& facts_;
  Index index_;
  const Outline& after_;
  bool exhaustive_;
  FileImpact& file_;
  const std::string& path_;
  Bitmap importers_;
  Bitmap blind_;  // recordings that say nothing of imports
  Bitmap touched_;
  std::optional<ReaderTable> own_;
  std::map<std::pair<std::string, std::string>, Depth> seen_;
  std::vector<Lead> pending_;
  std::string cause_;  // the edited name that is being followed
  bool used_ = false;
  bool tested_ = false;
  bool reflected_ = false;
  bool subclassed_ = false;
};

}  // namespace whittle::lang::python
