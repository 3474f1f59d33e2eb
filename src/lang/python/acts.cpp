#include "lang/python/acts.h"

namespace whittle::lang::python {
namespace {

using Kind = Token::Kind;

constexpr std::string_view kMutators =
    "add append appendleft clear discard extend extendleft insert pop popitem popleft remove "
    "reverse setdefault sort update __setitem__";

int nesting(const Token& token) { return opens(token) ? 1 : closes(token) ? -1 : 0; }

bool ends_statement(const Token& token) {
  return token.is(Kind::Newline) || token.is(Kind::Indent) || token.is(Kind::Dedent) ||
         token.is(Kind::End) || token.is(";");
}

bool assigns(const Token& token) {
  return token.is(Kind::Operator) && token.text.ends_with('=') &&
         !is_one_of(token.text, "== != <= >=");
}

class Scanner {
 public:
  explicit Scanner(Code code) : code_(code) {}

  std::vector<Act> run(Range range) {
    start_statement(range.first);
    is_pattern_ = range.first < range.second && code_[range.first].text == "case" &&
                  code_[range.second - 1].is(":");
    for (size_t at = range.first; at < range.second; ++at) {
      const Token& token = code_[at];
      depth_ += nesting(token);
      if (ends_statement(token) || (depth_ == 0 && token.is(":") && at >= targets_end_)) {
        start_statement(at + 1);
      } else if (token.is(Kind::Name) && (at == 0 || !code_[at - 1].is("."))) {
        name(at);
      }
    }
    return std::move(acts_);
  }

 private:
  size_t after_brackets(size_t at) const {
    Budget::spend(20);
    for (int depth = nesting(code_[at++]); depth > 0; ++at) {
      Budget::spend(4);
      depth += nesting(code_[at]);
    }
    return at;
  }

  size_t after_item(size_t at) const {
    return nesting(code_[at]) > 0 ? after_brackets(at) : at + 1;
  }

  // Finds where the statement's targets end, if it has any.
  void start_statement(size_t at) {
    start_ = targets_end_ = at;
    if (at >= code_.size()) return;
    const bool loops = code_[at].is("for");
    const bool deletes = code_[at].is("del");
    if (code_[at].is(Kind::Keyword) && !loops && !deletes) return;
    while (!ends_statement(code_[at]) && !code_[at].is("lambda") &&
           !(loops && code_[at].is("in"))) {
      if (assigns(code_[at])) targets_end_ = at;
      at = after_item(at);
    }
    if (loops || deletes) targets_end_ = at;
  }

  void name(size_t at) {
    const Token& before = code_[at - (at > 0 ? 1 : 0)];
    if (before.is("def") || before.is("class") || (depth_ > 0 && code_[at + 1].is("="))) return;
    Act act;
    const size_t dotted_end = after_dotted(code_, at);
    act.dotted = dotted_at(code_, at);
    size_t end = dotted_end;
    int calls = 0;
    bool mutates = false;
    while (code_[end].is("(") || code_[end].is("[") || code_[end].is(".")) {
      if (code_[end].is("(")) {
        mutates =
            mutates || (calls == 0 && end > at + 1 && is_one_of(code_[end - 1].text, kMutators));
        ++calls;
      }
      end = code_[end].is(".") ? end + 2 : after_brackets(end);
    }
    const bool decorates = before.is("@") && at == start_ + 1;
    // Among the targets, an index and an annotation are only read.
    const bool target =
        at < targets_end_ && (at == start_ || !before.is(":")) && !before.is("|") && !in_index(at);
    act.discarded = at == start_ && ends_statement(code_[end]);
    const bool bare = end == at + 1;
    mutates = mutates || (calls == 0 && at > 1 && before.is("(") && code_[at - 2].text == "next" &&
                          (code_[end].is(")") || code_[end].is(",")));
    act.augments =
        target && at == start_ && assigns(code_[targets_end_]) && !code_[targets_end_].is("=");
    const bool binds = target || is_pattern_ || before.is("as") || code_[end].is(":=");
    act.kind = bare && binds            ? Act::Kind::Bind
               : target || mutates      ? Act::Kind::Store
               : calls > 0 || decorates ? Act::Kind::Call
                                        : Act::Kind::Read;
    for (size_t i = dotted_end + 1; act.discarded && i < end; ++i) {
      act.has_arguments = act.has_arguments || (code_[i].is(Kind::Name) && !code_[i - 1].is(".") &&
                                                (code_[i + 1].is(",") || code_[i + 1].is(")")));
    }
    Budget::spend(200);
    acts_.push_back(std::move(act));
  }

  // True inside the brackets that follow a value, as against those of `(a, b) = ...`.
  bool in_index(size_t at) const {
    for (int depth = 0; depth_ > 0 && at-- > start_ + 1;) {
      Budget::spend(4);
      if ((depth += nesting(code_[at])) > 0 &&
          (code_[at - 1].is(Kind::Name) || nesting(code_[at - 1]) < 0))
        return true;
    }
    return false;
  }

  Code code_;
  std::vector<Act> acts_;
  size_t start_ = 0;
  size_t targets_end_ = 0;
  int depth_ = 0;
  bool is_pattern_ = false;  // of a `case`, which binds its bare names
};

// Moves past a statement. True if it can only raise, log, or change the table, whatever it reads.
// NOLINTNEXTLINE(misc-no-recursion)
bool keeps_to_table(Code code, size_t& at, std::string_view table) {
  const Token& first = code[at];
  if (!first.is("if") && !first.is("elif") && !first.is("else")) {
    const Names dotted = first.is(Kind::Name) ? dotted_at(code, at) : Names{first.text};
    while (!ends_statement(code[at++])) Budget::spend(4);
    return has(dotted, table) ||
           is_one_of(dotted.back(), "assert debug error info pass print raise warn warning");
  }
  for (int depth = 0; depth > 0 || !code[at].is(":"); ++at) depth += nesting(code[at]);
  const bool has_block = code[++at].is(Kind::Newline);
  at += has_block ? 2 : 0;
  do {
    if (!keeps_to_table(code, at, table)) return false;
  } while (has_block ? !code[at].is(Kind::Dedent) : code[at - 1].is(";"));
  at += has_block ? 1 : 0;
  return !(code[at].is("elif") || code[at].is("else")) || keeps_to_table(code, at, table);
}

}  // namespace

std::vector<Act> acts_in(Code code, Range range) { return Scanner(code).run(range); }

bool only_by_key(Code code, Range range, std::string_view name) {
  bool importing = false;
  bool looping = false;
  Budget::spend(4 * (range.second - range.first));
  for (size_t at = range.first, start = at; at < range.second; ++at) {
    const Token& token = code[at];
    if (ends_statement(token)) start = at + 1;
    importing = token.is("import") || (importing && !token.is(Kind::Newline));
    looping = token.is("for") || (looping && !token.is(Kind::Newline));
    if (!token.is(Kind::Name) || token.text != name || importing) continue;
    const bool sought = code[at - 1].is("in") && !looping && !code[at + 1].is(".");
    if (!sought && !code[at + 1].is("[") &&
        !(code[at + 1].is(".") && is_one_of(code[at + 2].text, "add append get")))
      return false;
    if (size_t end = start; !keeps_to_table(code, end, name)) return false;
  }
  return true;
}

bool is_listed(std::string_view dotted, const Strings& pure) {
  return any(pure, [&](const std::string& name) {
    return dotted.starts_with(name) && (dotted.size() == name.size() || dotted[name.size()] == '.');
  });
}

// A function is often defined deeper in its package than users name it.
bool is_pure_call(std::string_view call, const Strings& pure) {
  if (!call.ends_with("()")) return false;
  call.remove_suffix(2);
  const auto ends = [](std::string_view dotted) {
    return std::pair(dotted.substr(0, dotted.find('.')), dotted.substr(dotted.rfind('.') + 1));
  };
  return is_listed(call, pure) || any(pure, [&](auto& name) { return ends(name) == ends(call); });
}

std::vector<Names> bases_in(Code code, Range head) {
  size_t at = head.first;
  while (at < head.second && !code[at].is("class")) ++at;
  std::vector<Names> bases;
  for (int depth = 0; ++at < head.second; depth += nesting(code[at])) {
    const bool starts = code[at - 1].is("(") || code[at - 1].is(",") || code[at - 1].is("*") ||
                        (at > 1 && code[at - 2].text == "metaclass");
    if (depth != 1 || !starts || !code[at].is(Kind::Name) || code[at + 1].is("=")) continue;
    bases.push_back(dotted_at(code, at));
  }
  return bases;
}

}  // namespace whittle::lang::python
