// Splits a lock or requirements file into the entries of single packages, and the rest. The rest,
// such as an index's address, may change any package, so it must be the same on both sides.
#include "lang/python/pins.h"

#include "base/path.h"
#include "base/toml.h"

namespace whittle::lang::python {
namespace {

struct PinFile {
  Pins pins;
  Json rest;
  Pins versions{};  // those that it names exactly
};

std::string single_spaced(std::string_view text) {
  const auto words = split(text, " \t");
  return join(Strings(words.begin(), words.end()), " ");
}

// False unless it starts with a package's name, and so is no option, path or address.
bool add_requirement(std::string_view text, Pins& pins) {
  text = trim(text);
  size_t end = 0;
  while (end < text.size() && (is_word(text[end]) || text[end] == '-' || text[end] == '.')) ++end;
  if (end == 0 || !is_word(text.front())) return false;
  const std::string_view name = text.substr(0, end);
  const std::string_view tail = trim(text.substr(end));
  if (is_one_of(extension_of(name), ".whl .zip .gz .tgz .bz2 .xz .tar") ||
      !(tail.empty() || tail.starts_with("--hash") || holds_any(tail.substr(0, 1), "[(<>=!~;@")))
    return false;
  // Spaces mean something only in a marker, an address or an option.
  const size_t versions = std::min({tail.find_first_of(";@"), tail.find("--"), tail.size()});
  pins[evidence::distribution_name(name)].insert(
      replace_all(single_spaced(tail.substr(0, versions)), " ", "") +
      single_spaced(tail.substr(versions)));
  return true;
}

PinFile read_requirements(std::string_view text) {
  PinFile file{.pins = {}, .rest = Json::array()};
  std::string entry;
  const auto finish = [&] {
    const std::string code = single_spaced(entry);
    const std::string bare = code.starts_with('#') ? "" : code.substr(0, code.find(" #"));
    if (!bare.empty() && !add_requirement(bare, file.pins)) file.rest.push_back(bare);
    entry.clear();
  };
  for (const std::string_view line : lines_of(text)) {
    // pip also ends a line at these, even in a comment.
    if (holds_any(line, "\r\v\f\x1c\x1d\x1e\0") || contains(line, "\xC2\x85") ||
        contains(line, "\xE2\x80\xA8") || contains(line, "\xE2\x80\xA9"))
      throw Error("it has an unusual line break");
    const bool comment = trim(line).starts_with('#');
    const bool goes_on = !comment && line.ends_with('\\');
    if (!comment) entry += line.substr(0, line.size() - (goes_on ? 1 : 0));
    if (!goes_on) finish();
  }
  finish();
  for (const auto& [name, entries] : file.pins) {
    for (const std::string& pin : entries) {
      if (pin.starts_with("==") && !contains(pin, "*"))
        file.versions[name].insert(
            pin.substr(2, std::min(pin.find_first_of(";, "), pin.find("--")) - 2));
    }
  }
  return file;
}

PinFile read_lock(std::string_view text) {
  PinFile file{.pins = {}, .rest = parse_toml(text)};
  if (!file.rest.at("package").is_array()) throw Error("it lists no packages");
  for (Json& package : file.rest.at("package")) {
    // The project's own entry repeats what it needs, and each of those has an entry too.
    if (const Json source = package.value("source", Json());
        source.contains("editable") || source.contains("virtual")) {
      for (const char* key :
           {"dependencies", "optional-dependencies", "dev-dependencies", "metadata"})
        package.erase(key);
    }
    if (package.contains("sdist")) package.at("sdist").erase("upload-time");
    if (package.contains("wheels")) {
      for (Json& wheel : package.at("wheels")) wheel.erase("upload-time");
    }
    const std::string name = evidence::distribution_name(package.at("name").get<std::string>());
    file.pins[name].insert(package.dump());
    if (package.contains("version"))
      file.versions[name].insert(package.at("version").get<std::string>());
  }
  file.rest.erase("package");
  file.rest.erase("revision");  // of the format, which decides whether it has upload times
  // These only say which pyproject.toml was locked.
  if (const auto metadata = file.rest.find("metadata"); metadata != file.rest.end()) {
    metadata->erase("content-hash");
    metadata->erase("content_hash");
  }
  return file;
}

bool is_lock(std::string_view path) { return is_one_of(path, "uv.lock poetry.lock pdm.lock"); }

// Only the root's: one that is further down may be a test's data.
bool is_requirements(std::string_view path) {
  const bool named = path.starts_with("requirements") || path.starts_with("constraints");
  return is_one_of(extension_of(path), ".txt .in") &&
         (path.starts_with("requirements/") || (named && !contains(path, "/")));
}

std::optional<PinFile> read_pins(const Tree& tree, const std::string& path) {
  try {
    const auto text = tree.read(path, limits::kSourceBytes);
    if (!text) return std::nullopt;
    return is_lock(path) ? read_lock(*text) : read_requirements(*text);
  } catch (const Error&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

// Leaves what is no plain requirement, such as the inclusion of another group.
void take_requirements(Json& list, const std::string& group, Pins& pins) {
  if (!list.is_array()) return;
  Json rest = Json::array();
  for (const Json& entry : list) {
    Pins one;
    if (entry.is_string() && add_requirement(entry.get<std::string>(), one)) {
      pins[one.begin()->first].insert(group + " " + *one.begin()->second.begin());
    } else {
      rest.push_back(entry);
    }
  }
  list = std::move(rest);
}

}  // namespace

Pins take_dependencies(Json& document) {
  Pins pins;
  if (const auto own = "/project/dependencies"_json_pointer; document.contains(own))
    take_requirements(document.at(own), "", pins);
  for (const std::string table : {"/project/optional-dependencies", "/dependency-groups"}) {
    const Json::json_pointer place(table);
    if (!document.contains(place) || !document.at(place).is_object()) continue;
    for (const auto& group : document.at(place).items())
      take_requirements(group.value(), table + group.key(), pins);
  }
  return pins;
}

Strings changed_packages(const Pins& before, const Pins& after) {
  Strings names;
  for (const auto& [name, entries] : before) {
    if (!after.contains(name) || after.at(name) != entries) names.push_back(name);
  }
  for (const auto& [name, entries] : after) {
    if (!before.contains(name)) names.push_back(name);
  }
  return names;
}

void note_agreed_pins(const Tree& tree, const Strings& paths, evidence::FactTable& facts) {
  const Strings installed = facts.names(evidence::Fact::Installed, "");
  for (const std::string& path : paths) {
    if (installed.empty() || !(is_lock(path) || is_requirements(path))) continue;
    const auto file = read_pins(tree, path);
    const Pins versions = file ? file->versions : Pins();
    Bitmap agree;
    Bitmap differ;
    for (const std::string& entry : installed) {
      // ENVIRONMENT NAME==VERSION MODULE. What follows a plus or a dash is the kind of build.
      const auto words = split(entry, " ");
      const auto parts = split(words.size() == 3 ? words[1] : "", "=+-");
      const auto pinned = parts.size() < 2 || parts[1] == "local"
                              ? versions.end()
                              : versions.find(std::string(parts[0]));
      const auto is_it = [&](auto& version) {
        return version.substr(0, version.find('+')) == parts[1];
      };
      const bool fits = pinned == versions.end() || any(pinned->second, is_it);
      (fits ? agree : differ) |= facts.at(evidence::Fact::Installed, "", entry);
    }
    if (!agree.subset_of(differ))
      facts.at(evidence::Fact::Settings, path, evidence::kAgreed) |= agree - differ;
  }
}

void add_pins_impact(const SourcePair& comparison, FileImpact& file) {
  const Change& change = file.change;
  const evidence::StoredFacts& facts = comparison.evidence.facts;
  const bool wanted = (is_lock(change.path) || is_requirements(change.path)) && facts.has_tests() &&
                      !comparison.options.whole_files && change.before == EntryKind::File &&
                      change.after == EntryKind::File;
  const auto before = wanted ? read_pins(comparison.before.tree, change.path) : std::nullopt;
  const auto after = wanted ? read_pins(comparison.after.tree, change.path) : std::nullopt;
  if (before && after && before->rest == after->rest) {
    file.by_key = true;
    file.packages = changed_packages(before->pins, after->pins);
  }
  if (!is_one_of(extension_of(change.path), ".txt .lock")) return;
  const Bitmap installers = facts.who(evidence::Fact::Settings, change.path);
  if (!installers.any()) return;
  file.touches.push_back(
      {.fact = evidence::Fact::Settings,
       .subject = change.path,
       .detail = "installed packages from it",
       .recordings = file.by_key ? facts.recordings_in(installers) : installers});
}

}  // namespace whittle::lang::python
