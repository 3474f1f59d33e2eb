#include "ci/ci_scripts.h"

#include "base/limits.h"
#include "base/path.h"
#include "ci/platform.h"

namespace whittle::ci {

std::map<std::string, select::CiScriptUse> ci_uses(CiScripts ci_scripts) {
  using Kind = select::CiScriptUse::Kind;
  for (const Platform* platform : platforms()) {
    if (platform->find_ci_scripts != nullptr) platform->find_ci_scripts(ci_scripts);
  }
  auto& uses = ci_scripts.uses;
  for (const Change& change : ci_scripts.changes) {
    const std::string& path = change.path;
    if (is_below(path, ".whittle") && path != ".whittle/schema.json")
      uses[path] = {Kind::Certain, "is a part of the CI's own set-up"};
    Strings names = change.aliases;
    names.push_back(path);
    for (const std::string& name : names) {
      if (const std::string* script = ci_scripts.scripts.names(name)) {
        uses[path] = {Kind::Certain,
                      "is named by " + *script + ", which the CI runs around every job"};
      } else if (ci_scripts.scripts.names_folder_of(name) != nullptr) {
        uses.try_emplace(path, select::CiScriptUse{Kind::Possible, ""});
      }
    }
  }
  return std::move(uses);
}

std::string ci_script_text(const Tree& tree, const std::string& path) {
  try {
    auto text = tree.read(path, limits::kYamlBytes);
    if (!text && tree.kind(path) == EntryKind::File)
      throw UntrustedDiff("this clone lacks the content of " + path);
    return std::move(text).value_or("");
  } catch (const TooLarge& error) {
    throw UntrustedDiff(path + ": " + error.what());
  }
}

}  // namespace whittle::ci
