// A language turns two versions of a file into Touches. To add one, give it a folder with a
// Language, and a line in languages.cpp.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <typeindex>

#include "lang/touch.h"

namespace whittle::lang {

// One revision's files, and what each language has made of them so far.
class Sources {
 public:
  explicit Sources(const Tree& files) : tree(files) {}

  template <class Cache>
  Cache& cache() {
    std::shared_ptr<void>& slot = caches_[typeid(Cache)];
    if (!slot) slot = std::make_shared<Cache>(tree);
    return *static_cast<Cache*>(slot.get());
  }

  const Tree& tree;

 private:
  std::map<std::type_index, std::shared_ptr<void>> caches_;
};

struct Options {
  bool whole_files = false;  // as if no file could be outlined
  bool hunks = false;        // fill in FileImpact::lines
  Strings pure{};            // what a statement may call at import with no effect on any test
  Strings lint_tables{};     // of pyproject.toml, which no build or test depends on
  // The paths that differ between the evidence's commit and `before`.
  std::function<Strings()> drifted = [] { return Strings(); };
  // If the recordings' code has drifted: their commits and the evidence's, each with those paths.
  std::vector<std::pair<Sources&, Strings>> pasts{};
  // The modules whose statements may now do something else; none if that may be any.
  std::optional<std::set<std::string, std::less<>>> drifted_imports{};
  // True for a file that can matter only to those who open it.
  std::function<bool(const std::string&)> is_data{};
  // It matters only who is touched, and not by which file. So an edit of a module whose importers
  // are nearly all touched already is not followed, and counts for them all.
  bool is_drift = false;
  // What the drift added is taken for all that is new, unless no recording used a file's change.
  bool trusts_gains = false;

  bool import_has_drifted(std::string_view module) const {
    return !drifted_imports || drifted_imports->contains(module);
  }
};

struct SourcePair {
  const evidence::Evidence& evidence;
  Sources& before;
  Sources& after;
  const Options& options;
};

// A digest of each function, class and constant of a file, by its qualified name.
using Definitions = std::map<std::string, uint64_t>;

// A statement that runs when its module is imported.
struct StatementAt {
  std::string id;   // it lasts while other lines are edited; "" for the module as a whole
  Strings callees;  // the last names of what it calls, is decorated by or derives from
};

struct Language {
  // Data for a path that is not of this language.
  FileKind (*file_kind_of)(std::string_view path);
  // Adds the touches of those changed files that are its concern.
  void (*compare)(const SourcePair& comparison, std::vector<FileImpact>& files);
  // Stores what `compare` will need of unchanged files. `paths` are the tree's, sorted.
  void (*index)(const Tree& tree, const Strings& paths, evidence::EvidenceBuilder& draft) = nullptr;
  Definitions (*definitions)(Sources& sources, const std::string& path) = nullptr;
  StatementAt (*statement_at)(Sources& sources, const std::string& path, int line) = nullptr;
};

// These go through every language.

FileKind file_kind_of(std::string_view path);

// The recordings and tests that the file's touches hold for, whatever their step. A read does not
// count, since it may be a compiler's.
Bitmap touched_by(const evidence::StoredFacts& facts, const FileImpact& file);

// None for a file that cannot be outlined.
Definitions definitions(Sources& sources, const std::string& path);

StatementAt statement_at(Sources& sources, const std::string& path, int line);

// Each change is judged alone, against the other files as they were `before`. Only the target of a
// new import is looked for in `after`. With no `evidence` there are no touches.
std::vector<FileImpact> analyse(const std::vector<Change>& changes, Sources& before, Sources& after,
                                const evidence::Evidence* evidence, const Options& options);

void index(const Tree& tree, const Strings& paths, evidence::EvidenceBuilder& draft);

}  // namespace whittle::lang
