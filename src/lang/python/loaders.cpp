#include "lang/python/loaders.h"

#include "base/path.h"
#include "lang/python/acts.h"
#include "lang/python/readers.h"

namespace whittle::lang::python {
namespace {

using Kind = Token::Kind;

constexpr std::string_view kAnyBelow = "*";
constexpr size_t kTokensOfConstant = 6;  // as in `FOLDER: str = "data"`
constexpr size_t kLongestString = 2000;

// `module` is written as a path, with no extension.
std::string key_of(Access access, std::string_view module) {
  return std::string(1, static_cast<char>(access)).append(module);
}

std::string file_key(std::string_view name) { return "p" + std::string(name); }

// The last two parts of a path, unless the first of them is computed or leads up.
std::string with_folder(std::string_view path) {
  const std::string_view folder = name_of(parent_of(path));
  return join_path(std::ranges::all_of(folder, is_word) ? folder : "", name_of(path));
}

class Finder {
 public:
  Finder(std::string_view path, Code code, const std::function<void(const std::string&)>& emit)
      : path_(path), code_(code), emit_(emit) {}

  void run(Range range) {
    const auto has_any = [&](std::string_view names) {
      return any(code_.subspan(range.first, range.second - range.first),
                 [&](auto& token) { return token.is(Kind::Name) && is_one_of(token.text, names); });
    };
    imports_by_name_ = has_any("__import__ import_module importorskip run_module");
    is_constant_ = range.second - range.first <= kTokensOfConstant;
    makes_paths_ =
        is_constant_ ||
        has_any("Path __file__ files glob joinpath listdir open path rglob scandir walk");
    if (has_any("global nonlocal") || std::ranges::any_of(acts_in(code_, range), &Act::has_effect))
      emit_(kMayLeaveState);
    for (size_t at = range.first; at < range.second; ++at) {
      const Token& token = code_[at];
      if (token.is("from") || token.is("import")) {
        at = import(at);
      } else if (token.is(Kind::String) && !is_docstring(code_, at)) {
        string(at);
      } else if (token.is("__file__")) {
        emit_(file_key(folder_of(1) + "/"));
      } else if (token.is(Kind::Name) && code_[at + 1].is("(")) {
        call(at);
      }
    }
  }

 private:
  // Where a name with that many leading dots starts.
  std::string folder_of(size_t dots) const {
    std::string_view folder = dots == 0 ? "" : path_;
    for (; dots > 0; --dots) folder = parent_of(folder);
    return std::string(folder);
  }

  void emit_below(std::string_view folder) {
    emit_(key_of(Access::Names, join_path(folder, kAnyBelow)));
  }

  // Returns the index of the statement's last token.
  size_t import(size_t at) {
    std::string package;
    if (code_[at].is("from")) {
      size_t dots = 0;
      size_t end = at + 1;
      for (; code_[end].is(".") || code_[end].is("..."); ++end) dots += code_[end].text.size();
      Names parts;
      for (; code_[end].is(Kind::Name); end += code_[end + 1].is(".") ? 2 : 1)
        parts.push_back(code_[end].text);
      if (!code_[end].is("import")) return at;  // as in `yield from`
      package = folder_of(dots);
      for (const std::string_view part : parts)
        emit_(key_of(Access::Loads, package = join_path(package, part)));
      emit_(key_of(Access::Imports, package));
      at = end;
    }
    const auto ends = [](const Token& token) {
      return token.is(Kind::Newline) || token.is(Kind::End) || token.is(";");
    };
    for (std::string module; !ends(code_[at + 1]); ++at) {
      if (!code_[at + 1].is(Kind::Name) || code_[at].is("as")) continue;
      module = join_path(code_[at].is(".") ? module : package, code_[at + 1].text);
      for (const Access access : {Access::Loads, Access::Imports}) emit_(key_of(access, module));
    }
    return at;
  }

  void string(size_t at) {
    std::string_view text = code_[at].text;
    const bool is_joined = code_[at + 1].is("+");
    const bool is_in_path = makes_paths_ || (at > 0 && code_[at - 1].is("/"));
    if (text.size() > kLongestString) return;
    const size_t quote = text.find_first_of("\"'");
    text = text.substr(quote + 1, text.size() - quote - 2);
    for (const std::string_view own : {"{__name__}.", "{__package__}."}) {
      if (text.starts_with(own)) text.remove_prefix(own.size() - 1);
    }
    const auto words = split(text, " \n\"'=,");
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string_view word = words[i];
      if (word.ends_with(".py")) {
        // As against a message that points to the file.
        const auto starts = [](auto& part) {
          return contains(part, "py") || contains(part, "run");
        };
        if (i == 0 || (words[0] != word && (starts(words[0]) || words[0].starts_with('{'))))
          emit_(file_key(with_folder(word)));
      } else if (contains(word, "/") || contains(word, ".") || (is_in_path && words.size() == 1)) {
        for (const std::string_view part : split(word, "/")) emit_(file_key(part));
      }
      const bool is_module =
          i > 0 ? words[i - 1] == "-m"
                : imports_by_name_ || (is_constant_ && word.ends_with('.') && word.size() > 1);
      dotted(word, is_joined && i + 1 == words.size(), is_module);
    }
  }

  void dotted(std::string_view text, bool is_joined, bool is_module) {
    const size_t dots = std::min(text.find_first_not_of('.'), text.size());
    size_t end = dots;
    while (end < text.size() && (is_word(text[end]) || text[end] == '.')) ++end;
    const std::string_view rest = text.substr(end);
    if (dots > 2 || end == 0 || !(rest.empty() || contains(":{%", rest.substr(0, 1)))) return;
    std::string module = folder_of(dots);
    const auto parts = split(text.substr(dots, end - dots), ".");
    // Most such strings are a file's extension, or a part of a message.
    if (dots + parts.size() < 2 && !contains(rest, ":") && !is_module) return;
    for (size_t i = 0; i < parts.size(); ++i) {
      module = join_path(module, parts[i]);
      // It may end in a class and its member. The first part alone is the whole project.
      if (i + 3 >= parts.size() && (i > 0 || parts.size() == 1 || dots > 0))
        emit_(key_of(Access::Names, module));
    }
    const bool goes_on = rest.empty() ? is_joined : !rest.starts_with(':');
    if (text[end - 1] == '.' ? goes_on || !parts.empty() : !goes_on && parts.size() > 1) {
      emit_below(module);
    } else if (goes_on && parts.size() + dots > 1) {
      emit_below(parent_of(module));
    }
  }

  void call(size_t at) {
    if (is_one_of(
            code_[at].text,
            "__import__ import_module resolve_name run_module run_path spec_from_file_location"))
      emit_(kLoadsByName);
    if (is_one_of(code_[at].text, "iter_modules walk_packages")) return emit_below(folder_of(1));
    if (at > 0 && code_[at - 1].is(".") && code_[at].text != "getmembers") return;
    const bool reads_globals = code_[at].is("globals") && code_[at + 2].is(")") &&
                               (code_[at + 3].is("[") || code_[at + 3].is("."));
    if (reads_globals || code_[at].is("eval") || code_[at].is("exec"))
      return emit_(value_key(path_));
    if (!is_one_of(code_[at].text, "dir getattr getmembers vars") || !code_[at + 2].is(Kind::Name))
      return;
    const size_t end = after_dotted(code_, at + 2);
    const bool is_literal = code_[end].is(",") && !plain_string(code_[end + 1]).empty() &&
                            (code_[end + 2].is(",") || code_[end + 2].is(")"));
    if (!is_literal && !is_one_of(code_[end - 1].text, "cls self"))
      emit_(value_key(code_[end - 1].text));
  }

  std::string_view path_;
  Code code_;
  bool imports_by_name_ = false;
  bool is_constant_ = false;
  bool makes_paths_ = false;
  const std::function<void(const std::string&)>& emit_;
};

}  // namespace

Strings keys_of_module(Access access, std::string_view path, const Tree& tree) {
  const auto is_package = [&](std::string_view folder) {
    return tree.exists(join_path(folder, "__init__.py"));
  };
  std::string_view module = path.substr(0, path.rfind('.'));
  Strings keys;
  if (access == Access::Names) keys.push_back(file_key(with_folder(path)));
  if (access == Access::Names && name_of(path) != "__init__.py")
    keys.push_back(file_key(name_of(path)));
  if (name_of(module) == "__init__") module = parent_of(module);
  for (size_t at = 0; at < module.size(); at = std::min(module.find('/', at), module.size()) + 1) {
    if (at > 0 && is_package(module.substr(0, at - 1))) continue;
    keys.push_back(key_of(access, module.substr(at)));
    for (auto above = parent_of(module.substr(at)); access == Access::Names && !above.empty();
         above = parent_of(above))
      keys.push_back(key_of(access, join_path(above, kAnyBelow)));
  }
  return keys;
}

Strings keys_of_file(std::string_view path, bool by_folder) {
  const std::string_view folder = parent_of(path);
  Strings keys{file_key(name_of(path)), file_key("*" + std::string(extension_of(path)))};
  if (by_folder)
    keys.insert(keys.end(), {file_key(name_of(folder)), file_key(std::string(folder) + "/")});
  return keys;
}

bool is_key_of_path(std::string_view key) {
  return key != kLoadsByName && key != kMayLeaveState && !key.starts_with(value_key("").front());
}

void find_module_keys(std::string_view path, Code code, Range range,
                      const std::function<void(const std::string&)>& emit) {
  Finder(path, code, emit).run(range);
}

bool is_docstring(Code code, size_t at) {
  return code[at + 1].is(Kind::Newline) &&
         (at == 0 || code[at - 1].is(Kind::Newline) || code[at - 1].is(Kind::Indent) ||
          code[at - 1].is(Kind::Dedent));
}

bool is_test_file(std::string_view path) {
  const std::string_view name = name_of(path);
  return name.starts_with("test") || name.ends_with("_test.py") || name == "conftest.py";
}

}  // namespace whittle::lang::python
