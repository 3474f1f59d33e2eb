#include "support/read_back.h"

#include <yaml-cpp/yaml.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/yaml/parse.h"
#include "support/actions.h"

namespace whittle::test {
namespace {

// Only the tests of the limits print more, and yaml-cpp would take minutes over theirs.
constexpr size_t kMostReadBack = limits::kMiB;

bool read_alike(const yaml::Node& ours, const YAML::Node& theirs) {
  // The tag tells `true` from "true".
  if (theirs.IsScalar())
    return ours.is_scalar() && ours.text() == theirs.Scalar() &&
           ours.plain() == (theirs.Tag() == "?");
  if (theirs.IsSequence())
    return ours.is_list() && std::equal(ours.items().begin(), ours.items().end(), theirs.begin(),
                                        theirs.end(), read_alike);
  if (!theirs.IsMap()) return !ours.has_value();
  return ours.is_map() && std::equal(ours.entries().begin(), ours.entries().end(), theirs.begin(),
                                     theirs.end(), [](const yaml::Entry& own, const auto& other) {
                                       return read_alike(own.key, other.first) &&
                                              read_alike(own.value, other.second);
                                     });
}

}  // namespace

void read_back_pipeline(const std::string& name, const std::string& text) {
  if (text.size() > kMostReadBack) return;
  try {
    const std::vector<YAML::Node> theirs = YAML::LoadAll(text);
    if (!std::ranges::equal(yaml::parse_all(name, text), theirs, read_alike))
      throw Error("yaml-cpp reads other values");
  } catch (const std::runtime_error& error) {
    throw Error(name + " does not read back: " + error.what() + "\n" + text);
  }
}

ReadBack::ReadBack(const Strings& argv, std::string folder)
    : command_(join(argv, " ")), folder_(std::move(folder)), before_(files()) {}

ReadBack::Texts ReadBack::files() const {
  Strings folders;
  if (contains(command_, "whittle init")) folders = {".github/workflows", ".buildkite"};
  if (contains(command_, "AGENT=")) folders.emplace_back("../agent");
  Texts texts;
  for (const std::string& folder : folders) {
    std::error_code absent;
    for (const auto& file : std::filesystem::directory_iterator(folder_ + "/" + folder, absent)) {
      if (file.is_regular_file() && is_one_of(file.path().extension().string(), ".yml .yaml"))
        texts[file.path()] = read_file(file.path());
    }
  }
  return texts;
}

void ReadBack::check(const std::string& printed) const {
  const bool mangled = contains(command_, " | ") || contains(command_, "2>&1");
  if (contains(command_, "generate") && !mangled && contains("\n" + printed, "\nsteps:"))
    read_back_pipeline("the output", printed);

  Json edits;
  for (const auto& [path, text] : files()) {
    const auto old = before_.find(path);
    if (old != before_.end() && old->second == text) continue;
    if (contains(path, "/.github/workflows/")) {
      edits[path] = {{"before", old == before_.end() ? "" : old->second}, {"after", text}};
    } else {
      read_back_pipeline(path, text);
    }
  }
  if (edits.empty()) return;
  const std::string errors = ask_actions("check_edits.mjs", edits);
  if (!errors.empty()) throw Error("GitHub's parser refuses what `init` wrote:\n" + errors);
}

}  // namespace whittle::test
