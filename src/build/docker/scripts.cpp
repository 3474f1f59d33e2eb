#include "build/docker/scripts.h"

#include "base/glob.h"
#include "base/path.h"
#include "base/shell_words.h"

namespace whittle::docker {
namespace {

// A list of requirements may include another.
bool may_be_script(std::string_view path) {
  const std::string_view extension = extension_of(path);
  return extension.empty() ||
         is_one_of(extension, ".sh .bash .env .inc .mk .py .pl .rb .js .mjs .ps1 .txt .in");
}

// Its other words are names of packages.
std::string paths_in_requirements(std::string_view text) {
  std::string paths;
  for (std::string_view line : lines_of(text)) {
    line = trim(line.substr(0, line.find('#')));
    if (line.starts_with('-') || line.starts_with('.') || contains(line, "/"))
      paths.append(line).append("\n");
  }
  return paths;
}

// Makes one string of `"a" / "b"` and of `path.join("a", "b")`, which do not name all of a.
std::string with_paths_joined(std::string_view line) {
  const std::string joined = replace_all(replace_all(line, "'", "\""), "\" / \"", "/");
  return contains(line, "path.join(") && !contains(line, "[") ? replace_all(joined, "\", \"", "/")
                                                              : joined;
}

// The modules that it imports, and its strings. Its other words are names of variables.
std::string paths_in_python(std::string_view text) {
  std::string paths;
  for (const std::string_view line : lines_of(text)) {
    const auto words = split(line, " \t,()");
    if (words.empty() || words[0].starts_with('#')) continue;
    const bool from = words[0] == "from" && words.size() > 2;
    for (size_t i = 1; (from || words[0] == "import") && i < words.size(); ++i) {
      std::string module = replace_all(words[i], ".", "/");
      if (from && i > 1) module = join_path(replace_all(words[1], ".", "/"), module);
      paths.append(module).append(".py ").append(module).append("/__init__.py\n");
    }
    if (!holds_any(line, "\"'")) continue;
    bool inside = false;
    for (const char c : with_paths_joined(line)) {
      inside = inside != (c == '"');
      if (inside) paths += c == '"' ? '\n' : c;
    }
    paths += '\n';
  }
  return paths;
}

// The part of a script that may name paths, as shell text.
std::string paths_in(std::string_view path, const std::string& text) {
  if (is_one_of(extension_of(path), ".txt .in") && name_of(path) != "CMakeLists.txt")
    return paths_in_requirements(text);
  const bool is_python =
      path.ends_with(".py") ||
      (text.starts_with("#!") && contains(text.substr(0, text.find('\n')), "python"));
  return is_python ? paths_in_python(text) : text;
}

class ScriptFollower {
 public:
  ScriptFollower(const config::ImageSpec& image, const Tree& tree) : image_(image), tree_(tree) {}

  Scripted run(const std::vector<Source>& sources) {
    for (const Source& source : sources) {
      if (source.use == Source::Use::RunFile || source.use == Source::Use::RunFolder) visit(source);
    }
    // Reading a script appends to the list.
    for (size_t next = 0; next != out_.sources.size();) visit(Source(out_.sources[next++]));
    return std::move(out_);
  }

 private:
  void visit(const Source& source) {
    const std::string& pattern = source.pattern;
    if (pattern == "make") read("Makefile", source);
    if (!contains(pattern, "*")) return read(pattern, source);
    // As in `for f in setup.d/*.sh`.
    const std::string folder =
        join_path(image_.context, parent_of(pattern.substr(0, pattern.find('*') + 1)));
    if (!pattern.ends_with(".sh") || holds_any(pattern, "[{\\") ||
        !walked_.insert(pattern).second ||
        (!folder.empty() && tree_.kind(folder) != EntryKind::Folder))
      return;
    const Glob glob(pattern, Glob::Dialect::Docker);
    for (const auto& [path, kind] : tree_.files(folder)) {
      const std::string inside(relative_to(path, image_.context));
      if (glob.matches(inside)) read(inside, source);
    }
  }

  // `script` is relative to the context.
  void read(const std::string& script, const Source& origin) {
    const std::string path = join_path(image_.context, script);
    if (!may_be_script(path) || !out_.sought.insert(path).second) return;
    const EntryKind kind = tree_.kind(path);
    if ((kind != EntryKind::File && kind != EntryKind::Symlink) ||
        image_.payload.match(path) != nullptr)
      return;
    std::optional<std::string> text;
    try {
      text = tree_.read(path, limits::kDockerfileBytes);
    } catch (const TooLarge&) {
      return;  // it is data
    }
    if (!text && kind == EntryKind::File) throw Error("this clone lacks the content of " + path);
    if (!text || text->find('\0') != std::string::npos) return;
    const ShellWords found = shell_words(paths_in(path, *text));
    // Which folder a word is meant in is not followed, so each is tried in every likely one.
    std::set<std::string> folders{"", std::string(parent_of(script))};
    for (const std::string& entered : found.folders) {
      if (folders.size() < 16)
        folders.insert(
            {clamped_path(entered), clamped_path(join_path(parent_of(script), entered))});
    }
    for (const std::string& word : std::set(found.words.begin(), found.words.end()))
      add_word(word, folders, origin);
  }

  void add_word(std::string_view word, const std::set<std::string>& folders, const Source& origin) {
    if (word.starts_with('-') || word.starts_with("//") || word.size() > 1024) return;
    // In "$DIR/a", "$(dirname $0)/a" and "/src/a", any tail may be the path in the context.
    const bool open = word.starts_with('/') || word.starts_with("*/");
    for (size_t at = 0; at < word.size(); at = std::min(word.find('/', at), word.size()) + 1) {
      const std::string_view tail = word.substr(at);
      if (any(tail, is_alpha) && !tail.starts_with('/') && !tail.starts_with("*/")) {
        for (const std::string& folder : folders)
          add(clamped_path(join_path(folder, tail)), origin);
      }
      if (!open) break;
    }
  }

  void add(std::string pattern, const Source& origin) {
    Budget::spend(1000 + 10 * pattern.size());
    if (pattern.empty() || !known_.insert(pattern).second) return;
    out_.sources.push_back(
        {std::move(pattern), Source::Use::Scripted, origin.line, origin.instruction});
  }

  const config::ImageSpec& image_;
  const Tree& tree_;
  std::set<std::string> known_;
  std::set<std::string> walked_;
  Scripted out_;
};

}  // namespace

Scripted follow_scripts(const std::vector<Source>& sources, const config::ImageSpec& image,
                        const Tree& tree) {
  return ScriptFollower(image, tree).run(sources);
}

}  // namespace whittle::docker
