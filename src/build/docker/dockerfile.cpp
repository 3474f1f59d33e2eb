#include "build/docker/dockerfile.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/budget.h"
#include "base/error.h"
#include "base/unicode.h"

namespace whittle::docker {
namespace {

constexpr size_t kLongestValue = size_t{1} << 20U;

// Takes one word off `rest`. Quotes, escapes and ${...} protect spaces.
std::string_view take_word(std::string_view& rest, char escape) {
  rest = trim(rest);
  char closer = 0;
  size_t end = 0;
  for (; end < rest.size() && (closer != 0 || !is_space(rest[end])); ++end) {
    const char c = rest[end];
    if (c == escape && closer != '\'') {
      ++end;
    } else if (closer != 0) {
      if (c == closer) closer = 0;
    } else if (c == '"' || c == '\'') {
      closer = c;
    } else if (rest.substr(end).starts_with("${")) {
      closer = '}';
    }
  }
  const std::string_view word = rest.substr(0, end);
  rest = trim(rest.substr(word.size()));
  return word;
}

std::optional<Strings> json_array(std::string_view text) {
  if (!text.starts_with('[') || !text.ends_with(']')) return std::nullopt;
  Strings items;
  for (text = trim(text.substr(1)); text != "]";) {
    if (!text.starts_with('"')) return std::nullopt;
    std::string& item = items.emplace_back();
    size_t at = 1;
    for (; at < text.size() && text[at] != '"'; ++at) {
      if (text[at] == '\\' && ++at == text.size()) return std::nullopt;
      item += text[at - 1] == '\\' && text[at] == 'u' ? kUnknown.front() : text[at];
      if (item.back() == kUnknown.front()) at += 4;
    }
    if (at >= text.size()) return std::nullopt;
    text = trim(text.substr(at + 1));
    if (text.starts_with(',')) text = trim(text.substr(1));
  }
  return items;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : lines_(lines_of(text)) {}

  Dockerfile parse() {
    read_directives();
    while (skip_blank()) file_.instructions.push_back(read_instruction());
    return std::move(file_);
  }

 private:
  void read_directives() {
    for (const std::string_view raw : lines_) {
      const std::string_view line = trim(raw);
      const size_t equals = line.find('=');
      if (!line.starts_with('#') || equals == std::string_view::npos) return;
      const std::string name = lower(trim(line.substr(1, equals - 1)));
      if (name != "escape" && name != "syntax" && name != "check") return;
      if (name == "escape" && trim(line.substr(equals + 1)) == "`") file_.escape = '`';
    }
  }

  bool skip_blank() {
    while (next_ < lines_.size() &&
           (trim(lines_[next_]).empty() || trim(lines_[next_]).starts_with('#')))
      ++next_;
    return next_ < lines_.size();
  }

  std::string read_logical_line() {
    std::string text;
    for (bool more = true; more && skip_blank();) {
      std::string_view line = lines_[next_++];
      line = line.substr(0, line.find_last_not_of(" \t") + 1);
      more = line.ends_with(file_.escape) && !line.ends_with(std::string(2, file_.escape));
      text += line.substr(0, line.size() - (more ? 1 : 0));
    }
    return text;
  }

  void read_heredocs(Instruction& instruction) {
    for (std::string_view rest = instruction.arguments; !rest.empty();) {
      std::string_view word = take_word(rest, '\\');
      while (!word.empty() && is_digit(word.front())) word.remove_prefix(1);
      if (!word.starts_with("<<") || contains(word.substr(2), "<")) continue;
      const bool strip_tabs = word.starts_with("<<-");
      word.remove_prefix(strip_tabs ? 3 : 2);
      const bool spaced = word.empty();
      if (spaced) word = take_word(rest, '\\');
      const std::string delimiter = replace_all(replace_all(word, "\"", ""), "'", "");
      const auto first = lines_.begin() + static_cast<std::ptrdiff_t>(next_);
      const auto last = std::find_if(first, lines_.end(), [&](std::string_view line) {
        return (strip_tabs ? trim(line) : line) == delimiter;
      });
      if (last == lines_.end() && spaced) continue;  // a shift, as in $((1 << 2))
      if (last == lines_.end())
        throw Error(fmt::format("line {}: a heredoc is never closed", instruction.line));
      for (auto line = first; line != last; ++line) instruction.heredocs.append(*line).append("\n");
      next_ = static_cast<size_t>(last - lines_.begin()) + 1;
    }
  }

  Instruction read_instruction() {
    static const Strings known{"add",    "arg",        "cmd",         "copy",   "entrypoint", "env",
                               "expose", "from",       "healthcheck", "label",  "maintainer", "run",
                               "shell",  "stopsignal", "user",        "volume", "workdir"};
    Instruction instruction;
    instruction.line = static_cast<int>(next_) + 1;
    const std::string text = read_logical_line();
    std::string_view rest = text;
    instruction.name = lower(take_word(rest, file_.escape));
    instruction.onbuild = instruction.name == "onbuild";
    if (instruction.onbuild) instruction.name = lower(take_word(rest, file_.escape));
    if (!has(known, instruction.name)) {
      throw Error(fmt::format("line {}: unknown instruction '{}'", instruction.line,
                              shorten(instruction.name, 40)));
    }
    while (rest.starts_with("--")) instruction.flags.emplace_back(take_word(rest, file_.escape));
    instruction.arguments = rest;
    if (has(Strings{"run", "copy", "add"}, instruction.name)) read_heredocs(instruction);
    return instruction;
  }

  std::vector<std::string_view> lines_;
  size_t next_ = 0;
  Dockerfile file_;
};

size_t closing_brace(std::string_view text) {
  size_t depth = 0;
  for (size_t i = 0; i < text.size() && depth < 16; ++i) {
    if (text[i] == '{') ++depth;
    if (text[i] == '}' && --depth == 0) return i;
  }
  return std::string_view::npos;
}

// Takes a variable off `rest`, which starts just after its `$`.
std::string take_variable(std::string_view& rest, char escape, const Lookup& lookup) {
  const bool braced = rest.starts_with('{');
  const size_t close = braced ? closing_brace(rest) : 0;
  if (close == std::string_view::npos) {
    rest = {};
    return std::string(kUnknown);
  }
  const std::string_view inside = braced ? rest.substr(1, close - 1) : rest;
  const std::string name(inside.begin(), std::find_if_not(inside.begin(), inside.end(), is_word));
  rest.remove_prefix(braced ? close + 1 : name.size());
  if (name.empty() && !braced) return "$";
  const std::optional<std::string> value = lookup(name);
  Budget::spend(100 + 20 * (value ? value->size() : 0));
  std::string_view modifier = braced ? inside.substr(name.size()) : "";
  if (!value || modifier.empty()) return value.value_or(std::string(kUnknown));
  const bool set = !modifier.starts_with(':') || !value->empty();
  if (modifier.starts_with(':')) modifier.remove_prefix(1);
  if (modifier.starts_with('-')) return set ? *value : expand(modifier.substr(1), escape, lookup);
  if (modifier.starts_with('+')) return set ? expand(modifier.substr(1), escape, lookup) : "";
  return modifier.starts_with('?') ? *value : std::string(kUnknown);
}

}  // namespace

std::string_view docker_text(std::string_view bytes) {
  if (bytes.find('\0') != std::string_view::npos)
    throw Error("it is not UTF-8 text; save it as UTF-8");
  return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

Dockerfile parse_dockerfile(std::string_view bytes) {
  const std::string_view text = docker_text(bytes);
  // Docker reads such a file as one line.
  if (contains(trim(text), "\r") && !contains(text, "\n"))
    throw Error("its lines end in CR alone; save it with LF");
  return Parser(text).parse();
}

Strings split_arguments(std::string_view arguments, char escape) {
  if (auto items = json_array(arguments)) return std::move(*items);
  Strings words;
  while (!arguments.empty()) words.emplace_back(take_word(arguments, escape));
  return words;
}

std::string expand(std::string_view word, char escape, const Lookup& lookup, bool keep_quotes) {
  std::string out;
  char quote = 0;
  while (!word.empty()) {
    if (out.size() > kLongestValue) throw Error("a value expands to more than 1 MiB");
    const char c = word.front();
    word.remove_prefix(1);
    if (c == '$' && quote != '\'') {
      out += take_variable(word, escape, lookup);
    } else if (!keep_quotes && (quote == 0 ? c == '"' || c == '\'' : c == quote)) {
      quote = quote == 0 ? c : '\0';
    } else if (c == escape && quote != '\'' && !keep_quotes && !word.empty()) {
      out += word.front();
      word.remove_prefix(1);
    } else {
      out += c;
    }
  }
  return out;
}

}  // namespace whittle::docker
