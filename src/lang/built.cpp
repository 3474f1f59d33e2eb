#include "lang/built.h"

#include <set>

#include "base/path.h"
#include "evidence/kernel_name.h"

namespace whittle::lang {
namespace {

using evidence::Fact;
using evidence::Fingerprints;

constexpr std::string_view kWholeBinary = "whole-binary";

// The names of `before` that `after` lacks or has another fingerprint for.
std::vector<std::string_view> changed_in(const Fingerprints::Table& before,
                                         const Fingerprints::Table& after) {
  std::vector<std::string_view> names;
  for (const auto& [name, hash] : before) {
    const auto now = after.find(name);
    if (now == after.end() || now->second != hash) names.emplace_back(name);
  }
  return names;
}

std::string readable(std::string_view symbol) {
  std::string plain(symbol);
  if (plain.starts_with("_ZNK")) plain.erase(3, 1);  // a const method
  const auto parts = evidence::qualified_name(plain);
  return join({parts.begin(), parts.end()}, "::");
}

// The constructors and destructors of what Catch2 keeps for a case with a fixture.
bool makes_catch2_case(std::string_view symbol) {
  return symbol.starts_with("_ZN5Catch15makeTestInvoker") ||
         (symbol.starts_with("_ZN5Catch") && contains(symbol, "TestInvokerAsMethod"));
}

class Differ {
 public:
  Differ(const Fingerprints& before, const Fingerprints& after, const evidence::StoredFacts& facts)
      : before_(before), after_(after), facts_(facts) {}

  std::vector<Touch> run() {
    std::set<std::string_view> traced;
    for (const std::string_view kernel : changed_in(before_.kernels, after_.kernels)) {
      const std::string detail = "launched " + readable(kernel) + ", whose code changed";
      add({Fact::Launched, std::string(kernel), "", detail});
      if (const auto name = evidence::qualified_name(kernel).back(); traced.insert(name).second)
        add({Fact::Traced, std::string(name), "", detail});
    }
    for (const auto& [path, binary] : before_.binaries) {
      const auto now = after_.binaries.find(path);
      compare(binary, now != after_.binaries.end() ? &now->second : nullptr);
    }
    for (const std::string_view path : changed_in(before_.files, after_.files)) {
      const std::string name(name_of(path));
      used_as_file(name, name + ", which the build now makes differently");
      if (!after_.files.contains(std::string(path))) came_or_went(path);
    }
    for (const auto& [path, hash] : after_.files) {
      if (!before_.files.contains(path)) came_or_went(path);
    }
    if (before_.objects != after_.objects)
      used_as_file("", "an object or archive, and some have changed");
    return std::move(out_);
  }

 private:
  // Most of what changed was used by nobody.
  void add(Touch touch) {
    if (!touch.recordings) touch.recordings = facts_.who(touch.fact, touch.subject, touch.name);
    if (touch.recordings->any()) out_.push_back(std::move(touch));
  }

  void compare(const Fingerprints::Binary& was, const Fingerprints::Binary* now) {
    const std::string& name = was.name;
    if (now == nullptr || now->load != was.load)
      return add({Fact::Loaded, name, "",
                  "loaded " + name + ", whose linking, start-up or shared data changed"});
    // A binding may look it up at its start, and never call it.
    for (const std::string& symbol : was.exports) {
      if (!now->exports.contains(symbol))
        return add({Fact::Loaded, name, "",
                    "loaded " + name + ", which no longer exports " + readable(symbol)});
    }
    const auto functions = changed_in(was.functions, now->functions);
    for (const std::string_view function : functions) {
      // A case's factory goes with it, though it ran at the start. Its caller has changed too.
      const bool of_case = contains(function, evidence::kNamedCase);
      if ((function.starts_with("_ZN7testing8internal") ||
           (of_case && makes_catch2_case(function))) &&
          !now->functions.contains(std::string(function)))
        continue;
      if (of_case)
        add({Fact::EnteredPatched, name, std::string(evidence::kNamedCase),
             "entered a case that may be " + readable(function) + ", whose code changed"});
      add({Fact::EnteredPatched, name, std::string(function),
           "entered " + readable(function) + ", whose code changed"});
    }
    if (functions.empty()) return;
    // A map of an older whittle does not tell the rest of the start-up from the cases.
    if (!was.functions.contains(evidence::kStartUp) && any(functions, evidence::is_initialiser))
      add({Fact::EnteredPatched, name, evidence::kStartUp,
           "loaded " + name + ", whose start-up changed"});
    Touch unwatched{Fact::EnteredPatched, name, "?",
                    "loaded " + name + ", in which " + readable(functions.front()) + " changed"};
    unwatched.widening = kWholeBinary;
    add(unwatched);
    unwatched.fact = Fact::Loaded;
    unwatched.name.clear();
    unwatched.unless_covered = evidence::kHostEntries;
    add(std::move(unwatched));
  }

  // A step that loaded its copy, or only unpacked it, shows more exactly what it used.
  void used_as_file(const std::string& name, const std::string& what) {
    add({Fact::ProductRead, name, "", "read " + what});
    add({.fact = Fact::ProductCopied,
         .subject = name,
         .detail = "copied or linked " + what,
         .recordings = facts_.who(Fact::ProductCopied, name) - facts_.who(Fact::Loaded, name) -
                       facts_.who(Fact::Received, name, evidence::kUnpacked)});
  }

  // Where in the repository a path of the build `before` lay.
  std::optional<std::string> place_of(std::string_view path) const {
    const size_t slash = path.find('/');
    const auto folder = before_.folders.find(std::string(path.substr(0, slash)));
    if (folder == before_.folders.end()) return std::nullopt;
    return slash == std::string_view::npos ? folder->second
                                           : join_path(folder->second, path.substr(slash + 1));
  }

  bool both_have(std::string_view folder) const {
    const std::string start = std::string(folder) + "/";
    return std::ranges::all_of(std::array{&before_.files, &after_.files},
                               [&](const Fingerprints::Table* files) {
                                 const auto inside = files->lower_bound(start);
                                 return inside != files->end() && inside->first.starts_with(start);
                               });
  }

  void came_or_went(std::string_view path) {
    const std::string what =
        std::string(name_of(path)) + ", which the build makes in only one of the two";
    // A library's file is renamed for each version, and whoever loaded it went by its link.
    const std::string name(name_of(path));
    const bool renamed = any(before_.binaries, [&](auto& binary) {
      return binary.second.name == name && binary.first != path &&
             after_.binaries.contains(binary.first);
    });
    const Bitmap unharmed = renamed ? facts_.who(Fact::Loaded, name) : Bitmap();
    do {
      if (const auto place = place_of(path))
        add({.fact = Fact::LookedFor,
             .subject = *place,
             .detail = "looked for " + what,
             .recordings = facts_.who(Fact::LookedFor, *place) - unharmed});
      path = parent_of(path);
      if (!listed_.insert(path).second) return;
      if (const auto place = place_of(path))
        add({Fact::Listed, *place, "", "listed the folder of " + what});
      // What a step looked for in a copy of the folder is not on record.
      for (const auto& [other, binary] : before_.binaries) {
        if (parent_of(other) != path) continue;
        const auto place = place_of(join_path(path, binary.name));
        add({.fact = Fact::Loaded,
             .subject = binary.name,
             .detail = "used a copy of the folder of " + what,
             .recordings = facts_.who(Fact::Loaded, binary.name) -
                           (place ? facts_.who(Fact::LookedFor, *place) : Bitmap())});
      }
    } while (contains(path, "/") && !both_have(path));
  }

  const Fingerprints& before_;
  const Fingerprints& after_;
  const evidence::StoredFacts& facts_;
  std::set<std::string_view> listed_;
  std::vector<Touch> out_;
};

}  // namespace

std::vector<Touch> touches_between(const Fingerprints& before, const Fingerprints& after,
                                   const evidence::StoredFacts& facts) {
  return Differ(before, after, facts).run();
}

}  // namespace whittle::lang
