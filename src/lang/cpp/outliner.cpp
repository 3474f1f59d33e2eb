// Divides C++ into declarations without preprocessing or name look-up. Whatever does not have a
// familiar shape becomes Opaque, and a change that reaches it widens to the whole object.
#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "lang/cpp/attributes.h"
#include "lang/cpp/declarations.h"
#include "lang/cpp/outline.h"

namespace whittle::lang::cpp {
namespace {

using Role = Entity::Role;
using Range = std::pair<size_t, size_t>;

constexpr size_t kDeepest = 64;

// The literal pieces of each chain of `##` in a macro.
std::vector<Names> pasted_names(const std::vector<Token>& macro) {
  Names parameters{"__VA_ARGS__"};
  const bool takes_parameters = macro.size() > 1 && macro[1].is("(") && !macro[1].spaced;
  for (size_t i = 2; takes_parameters && i < macro.size() && !macro[i].is(")"); ++i)
    parameters.push_back(macro[i].text);
  std::vector<Names> chains;
  for (size_t i = 1; i + 1 < macro.size(); ++i) {
    if (!macro[i].is("##") || !macro[i - 1].is_word()) continue;
    Names& pieces = chains.emplace_back();
    for (size_t at = i - 1;; at += 2) {
      if (!has(parameters, macro[at].text)) pieces.push_back(macro[at].text);
      i = at;
      if (at + 2 >= macro.size() || !macro[at + 1].is("##")) break;
    }
  }
  return chains;
}

bool denies(const std::vector<Token>& macro) {
  int depth = 0;
  for (size_t i = 1; i < macro.size(); ++i) {
    if (macro[i].is("(") && (depth > 0 || macro[i - 1].is("if"))) ++depth;
    if (macro[i].is(")") && depth > 0) --depth;
    if (depth > 0 && (macro[i].is("!") || macro[i].is("!="))) return true;
  }
  return false;
}

// See Entity::included. Of `<a/b.h>` it gives "", since that may as well lie outside.
std::string_view included_name(const std::vector<Token>& rest) {
  if (rest.empty() || rest.front().kind != Token::Kind::Literal) return "";
  return name_of(rest.front().text.substr(1, rest.front().text.size() - 2));
}

class Outliner {
 public:
  explicit Outliner(std::string_view text) : tokens_(tokenize_cpp(text)), code_(tokens_.code) {
    check_size(code_.size() + tokens_.directives.size());
  }

  std::vector<Entity> run() {
    for (const std::vector<Token>& rest : tokens_.directives) {
      forced_to_device_ =
          forced_to_device_ || (rest.size() > 1 && rest[1].is("force_cuda_host_device"));
    }
    read_scope({0, code_.size()}, 0);
    // Macros know no scope, so those inside functions and classes count too.
    int last_include = 0;
    for (size_t i = 0; i < code_.size(); ++i) {
      if (is_directive(i, "define undef")) add_macro(i);
      if (is_directive(i, "include")) last_include = code_[i].line;
    }
    std::stable_sort(entities_.begin(), entities_.end(),
                     [](auto& a, auto& b) { return a.first_line < b.first_line; });
    for (Entity& entity : entities_) entity.precedes_include = entity.first_line < last_include;
    return std::move(entities_);
  }

 private:
  bool is_directive(size_t at, std::string_view names) const {
    return code_[at].kind == Token::Kind::Directive && is_one_of(code_[at].text, names);
  }

  bool holds(Range range, std::string_view words) const {
    return declarations_.holds(range, words);
  }

  void absorb(Range range, Entity& entity, Entity::Part& part) const {
    AttributeFinder attributes;
    const auto take = [&](const Token& token) {
      Budget::spend(20 + token.text.size());
      part.hash = stable_hash(token.text, part.hash);
      entity.lines = combine(entity.lines, static_cast<uint64_t>(token.line));
      if (token.is_word()) part.words.push_back(token.text);
      if (attributes.is_odd(token)) entity.odd_attribute = true;
      if (token.inert) entity.role = Role::Opaque;
      if (token.text == "<<<" || token.text == "cudaLaunchDevice") entity.launches = true;
    };
    for (size_t i = range.first; i < range.second; ++i) {
      take(code_[i]);
      if (code_[i].kind != Token::Kind::Directive) continue;
      const std::vector<Token>& rest = tokens_.directives[code_[i].partner];
      const bool include = code_[i].text == "include";
      const size_t words = part.words.size();
      for (const Token& token : rest) take(token);
      if (include && !rest.empty() && !rest.front().is_word())
        part.words.resize(words);  // a file's name
      if (include) entity.included.push_back(included_name(rest));
      if (include && range.second - range.first > 1) entity.pasted.emplace_back();
      if (!rest.empty() && is_directive(i, "define undef"))
        entity.inner_macros.push_back(rest.front().text);
      if (!rest.empty() && is_one_of(rest.front().text, "push_macro pop_macro"))
        entity.role = Role::Opaque;
      // `#define F (x)` is not `#define F(x)`.
      part.hash = stable_hash(rest.size() > 1 && rest[1].is("(") && rest[1].spaced ? " \n" : "\n",
                              part.hash);
    }
  }

  Entity begin_entity(Range range, Role role) const {
    Budget::spend(2000 + 200 * scope_.size());
    Entity entity;
    entity.role = role;
    entity.scope = scope_;
    entity.head.hash = context_;
    entity.first_line = code_[range.first].line;
    entity.last_line = code_[range.second - 1].line;
    return entity;
  }

  // `ranges` are the parts of its head that are no parameters or members.
  void note_symbol(std::initializer_list<Range> ranges, bool may_be_c, Entity& entity) const {
    Entity::Part linkage{context_, {}};
    for (const auto& [first, end] : ranges) {
      for (size_t i = first; i < end; ++i) {
        linkage.hash = stable_hash(code_[i].text, linkage.hash);
        if (code_[i].is_word()) linkage.words.push_back(code_[i].text);
      }
    }
    entity.bare_symbol =
        may_be_c || any(linkage.words, [](auto word) {
          return looks_like_macro(word) || is_one_of(word, "extern visibility __visibility__");
        });
    if (entity.bare_symbol) entity.linkage = std::move(linkage);
  }

  void note_function_symbol(const Statement& s, Entity& entity) const {
    if (!entity.linked || !entity.owners.empty() || !s.parameters || s.start != s.begin) return;
    note_symbol({{s.start, *s.parameters}, {code_[*s.parameters].partner, s.body.value_or(s.end)}},
                bare_symbols_, entity);
  }

  void add_whole(Range range, Entity entity) {
    absorb(range, entity, entity.head);
    entities_.push_back(std::move(entity));
  }

  void add_macro(size_t at) {
    const std::vector<Token>& rest = tokens_.directives[code_[at].partner];
    Entity entity = begin_entity({at, at + 1}, rest.empty() ? Role::Opaque : Role::Macro);
    if (!rest.empty()) {
      entity.names = {rest.front().text};
      entity.last_line = rest.back().line;
    }
    entity.pasted = pasted_names(rest);
    entity.denies = denies(rest);
    absorb({at, at + 1}, entity, entity.head);
    // A new value leaves it defined where it was.
    entity.body.hash =
        std::exchange(entity.head.hash, stable_hash(entity.name(), stable_hash(code_[at].text)));
    entities_.push_back(std::move(entity));
  }

  // If a namespace or `extern "C"` block starts at `at`, reads it and returns its end.
  std::optional<size_t> read_block(size_t at, size_t limit, size_t depth) {
    const size_t scopes = scope_.size();
    const size_t start = at;
    const uint64_t outer = context_;
    const bool was_bare = bare_symbols_;
    if (code_[at].is("inline") && at + 1 < limit) ++at;
    if (code_[at].is("extern") && at + 2 < limit && code_[at + 1].kind == Token::Kind::Literal) {
      at += 2;
    } else if (code_[at].is("namespace")) {
      for (++at; at + 1 < limit && (code_[at].is_word() || code_[at].is("::")); ++at) {
        if (code_[at].is_word()) scope_.push_back(code_[at].text);
      }
    } else {
      return std::nullopt;
    }
    const bool block = at < limit && code_[at].is("{");
    for (size_t i = start; i < at; ++i) context_ = stable_hash(code_[i].text, context_);
    bare_symbols_ = !holds({start, at}, "namespace");
    if (block) read_scope({at + 1, code_[at].partner}, depth + 1);
    bare_symbols_ = was_bare;
    context_ = outer;
    scope_.resize(scopes);
    return block ? std::optional<size_t>(code_[at].partner + 1) : std::nullopt;
  }

  void read_scope(Range range, size_t depth) {
    if (depth > kDeepest) throw Error("scopes nest more than 64 deep");
    bool after_macro = false;
    for (size_t at = range.first; at < range.second;) {
      if (code_[at].is(";") || code_[at].kind == Token::Kind::Directive) {
        if (!code_[at].is(";") && !is_directive(at, "define undef")) {
          add_whole({at, at + 1}, begin_entity({at, at + 1}, Role::Opaque));
          entities_.back().tests_definition = is_directive(at, "ifdef ifndef");
        }
        ++at;
      } else if (const auto end = read_block(at, range.second, depth)) {
        at = *end;
      } else {
        const Statement statement = scan_statement(code_, at, range.second, "");
        if (is_function(statement, "")) {
          add_function(statement, {}, after_macro);
        } else if (statement.class_body && !statement.murky) {
          add_class(statement);
        } else {
          const Range whole{statement.begin, statement.end};
          Entity entity = declarations_.classify(statement, begin_entity(whole, Role::Opaque));
          if (entity.role == Role::Prototype) note_function_symbol(statement, entity);
          add_whole(whole, std::move(entity));
        }
        after_macro = statement.bare_macro;
        at = statement.end;
      }
    }
  }

  bool is_function(const Statement& s, std::string_view owner) const {
    return s.body && declarations_.has_signature(s, owner);
  }

  void add_function(const Statement& s, const Names& owners, bool after_macro) {
    const size_t name = s.name.value_or(0);
    const size_t body = s.body.value_or(0);
    const Range front{s.start, name};
    Entity entity = begin_entity({s.begin, s.end}, Role::HostFunction);
    entity.names = {code_[name].text};
    entity.owners = owners;
    entity.member = !owners.empty() && !holds(front, "friend");
    for (size_t i = s.start; i < name; ++i) {
      if (code_[i].is_word()) entity.specifiers.push_back(code_[i].text);
      if (code_[i].is_word() && (code_[i + 1].is("::") || code_[i + 1].is("<")) &&
          code_[name - 1].is("::")) {
        entity.owners.push_back(code_[i].text);
      }
    }
    if (code_[name - (name > 0 ? 1 : 0)].is("~") && !entity.member)
      entity.owners.push_back(code_[name].text);
    size_t arrow = name;
    while (arrow < body && !code_[arrow].is("->")) ++arrow;
    const bool deduced = holds(front, "auto") && (arrow == body || holds({arrow, body}, "auto"));
    entity.compile_time =
        deduced || holds(front, "constexpr consteval") ||
        any(entity.specifiers, [](auto word) { return contains(word, "CONSTEXPR"); });
    entity.specialisation = s.start == s.begin + 3;
    entity.indirect = !entity.member && is_one_of(entity.name(), "operator begin end get swap");
    entity.linked = s.start == s.begin && !entity.member &&
                    !holds(front, "static inline __forceinline__ __inline__");
    note_function_symbol(s, entity);
    const bool disguised =
        after_macro || forced_to_device_ || any(entity.specifiers, [](auto word) {
          return looks_like_macro(word) ||
                 (word.starts_with('_') && !word.starts_with("__attribute"));
        });
    if (holds(front, "constructor destructor")) {
      entity.role = Role::Opaque;  // runs without a caller
    } else if (holds(front, "__global__")) {
      entity.role = Role::Kernel;
    } else if (holds(front, "__device__") && !holds(front, "__host__")) {
      entity.role = Role::DeviceFunction;
    } else if (disguised || holds(front, "constexpr consteval") ||
               holds({body, s.end}, "__device__")) {
      entity.role = Role::SharedFunction;
    }
    absorb({s.begin, body}, entity, entity.head);
    absorb({body, s.end}, entity, entity.body);
    entity.body.words.insert(entity.body.words.end(), owners.begin(), owners.end());
    entities_.push_back(std::move(entity));
  }

  // The last word before the base classes or the body.
  std::optional<size_t> class_name(const Statement& s) const {
    std::optional<size_t> name;
    for (size_t i = s.class_key.value_or(0) + 1;
         i < s.class_body && !code_[i].is(":") && !code_[i].is("<"); ++i) {
      if (code_[i].is("(") || code_[i].is("[")) i = code_[i].partner;
      if (code_[i].is_word() && !code_[i + 1].is("(") &&
          !is_one_of(code_[i].text, "final class struct"))
        name = i;
    }
    return name;
  }

  // Member functions become entities of their own, and their bodies go to `bodies`.
  void read_members(const Statement& s, Names owners, Entity& outer, std::vector<Range>& bodies) {
    const auto name = class_name(s);
    if (!name || code_[s.class_key.value_or(0)].is("enum") || owners.size() > kDeepest) return;
    owners.push_back(code_[*name].text);
    const size_t open = s.class_body.value_or(0);
    const size_t limit = code_[open].partner;
    bool after_macro = false;
    for (size_t at = open + 1; at < limit;) {
      if (code_[at].kind == Token::Kind::Directive || code_[at].is(";") || code_[at].is(":") ||
          is_one_of(code_[at].text, "public protected private")) {
        ++at;
        continue;
      }
      const Statement member = scan_statement(code_, at, limit, owners.back());
      if (is_function(member, owners.back())) {
        add_function(member, owners, after_macro);
        bodies.emplace_back(member.body.value_or(0), member.end);
      } else if (member.class_body && !member.murky) {
        // In C, what is declared inside a struct is visible outside it.
        if (const auto inner = class_name(member)) nested_names_.push_back(code_[*inner].text);
        add_enumerators(member, outer, nested_names_);
        read_members(member, owners, outer, bodies);
      } else if (holds({at, member.end}, "inline") && holds({at, member.end}, "static") &&
                 !member.declarators.empty() && !holds({at, member.end}, "constexpr")) {
        outer.initialises =
            outer.initialises || declarations_.may_run_code(member) ||
            !declarations_.is_plain_type({member.start, member.declarators.front()});
      }
      after_macro = member.bare_macro;
      at = member.end;
    }
  }

  void add_enumerators(const Statement& s, Entity& entity, Names& names) const {
    const size_t open = s.class_body.value_or(0);
    for (size_t i = open + 1; code_[s.class_key.value_or(0)].is("enum") && i < code_[open].partner;
         ++i) {
      const Token& before = code_[i - 1];
      const bool starts_item =
          before.is("{") || before.is(",") || before.kind == Token::Kind::Directive;
      if (code_[i].is_word() && starts_item) names.push_back(code_[i].text);
      // A macro or an #include makes enumerators that cannot be seen here.
      if ((code_[i].is_word() && starts_item && code_[i + 1].is("(")) || is_directive(i, "include"))
        entity.role = Role::Opaque;
    }
  }

  void add_class(const Statement& s) {
    const size_t open = s.class_body.value_or(0);
    const bool defines_objects = !s.declarators.empty() && !holds({s.start, open}, "typedef") &&
                                 !holds({code_[open].partner, s.end}, "__attribute__");
    Entity entity = begin_entity({s.begin, s.end}, defines_objects ? Role::Variable : Role::Type);
    if (const auto name = class_name(s)) {
      entity.names.push_back(code_[*name].text);
      entity.specialisation = code_[*name + 1].is("<");
      note_symbol({{s.class_key.value_or(0), *name}}, false, entity);
    }
    for (const size_t word : s.declarators) entity.names.push_back(code_[word].text);
    add_enumerators(s, entity, entity.names);
    entity.indirect = holds({open, s.end}, "virtual override");
    std::vector<Range> bodies;
    nested_names_.clear();
    read_members(s, {}, entity, bodies);
    if (bodies.empty() && s.begin == s.start)
      entity.names.insert(entity.names.end(), nested_names_.begin(), nested_names_.end());
    size_t at = s.begin;
    for (const auto& [first, last] : bodies) {
      absorb({at, first}, entity, entity.head);
      at = last;
    }
    add_whole({at, s.end}, std::move(entity));
  }

  Tokens tokens_;
  const std::vector<Token>& code_;
  Declarations declarations_{code_};
  Names scope_;
  Names nested_names_;
  uint64_t context_ = 0;      // a hash of the enclosing blocks, which decide linkage
  bool bare_symbols_ = true;  // in no namespace, or in an `extern "C"` block
  bool forced_to_device_ = false;
  std::vector<Entity> entities_;
};

}  // namespace

void outliner(Outline& outline) { outline.entities = Outliner(*outline.text).run(); }

}  // namespace whittle::lang::cpp
