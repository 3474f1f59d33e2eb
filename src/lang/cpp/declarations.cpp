#include "lang/cpp/declarations.h"

#include <algorithm>
#include <utility>

#include "lang/cpp/outline.h"

namespace whittle::lang::cpp {
namespace {

using Role = Entity::Role;

bool is_plain_type_word(std::string_view word) {
  return is_one_of(word,
                   "static const inline unsigned signed bool char short int long float double void "
                   "size_t std") ||
         ((word.starts_with("int") || word.starts_with("uint")) && word.ends_with("_t"));
}

}  // namespace

bool Declarations::holds(Range range, std::string_view words) const {
  return std::any_of(
      code_.begin() + static_cast<std::ptrdiff_t>(range.first),
      code_.begin() + static_cast<std::ptrdiff_t>(range.second),
      [words](const Token& token) { return token.is_word() && is_one_of(token.text, words); });
}

bool Declarations::has_signature(const Statement& s, std::string_view owner) const {
  if (!s.name || s.murky) return false;
  const std::string_view name = code_[*s.name].text;
  return name == owner || name == "operator" || (*s.name > s.start && !looks_like_macro(name));
}

bool Declarations::is_prototype(const Statement& s) const {
  if (!has_signature(s, "") || !s.parameters) return false;
  const size_t open = *s.parameters;
  const Token& first = code_[open + 1];
  if (first.kind == Token::Kind::Literal || first.is("&") || first.is("{") ||
      (first.is("[") && !code_[open + 2].is("[")))
    return false;
  if (code_[open].partner == open + 1 || holds({s.start, open}, "void __global__ operator"))
    return true;
  int angles = 0;
  for (size_t i = open + 1; i < code_[open].partner && !code_[i].is("("); ++i) {
    angles += code_[i].is("<") ? 1 : code_[i].is(">") ? -1 : code_[i].is(">>") ? -2 : 0;
    const bool type =
        angles == 0 && (code_[i].is_word() || code_[i].is(">")) &&
        (code_[i + 1].is_word() || (is_plain_type_word(code_[i].text) && !code_[i].is("std")));
    if (type && !code_[i].is("new")) return true;
  }
  return false;
}

bool Declarations::is_plain_type(Range range) const {
  return std::all_of(&code_[range.first], &code_[range.second], [](const Token& token) {
    return !token.is_word() || is_plain_type_word(token.text);
  });
}

bool Declarations::may_run_code(const Statement& s) const {
  bool casts = false;
  for (size_t i = s.declarators.front(); i + 1 < s.end; ++i) {
    const Token& token = code_[i];
    casts = casts || token.text.ends_with("_cast");
    const bool called =
        code_[i + 1].is("(") &&
        (token.is_word() ? !token.is("sizeof")
                         : token.is("}") || token.is("]") ||
                               (token.text.starts_with('>') && !std::exchange(casts, false)));
    if (called || is_one_of(token.text, "++ -- += -= |= new")) return true;
  }
  return false;
}

bool Declarations::is_constant(const Statement& s) const {
  const Range type{s.start, s.declarators.front()};
  return holds(type, "constexpr __device__ __constant__ __shared__") ||
         (holds(type, "const") && is_plain_type(type) && !may_run_code(s));
}

void Declarations::note_linkage(const Statement& s, Entity& entity) const {
  const size_t name = s.name.value_or(s.declarators.empty() ? s.start : s.declarators.front());
  const bool member = name > s.start && code_[name - 1].is("::");
  entity.linked = (member || !entity.compile_time) && !holds({s.start, s.end}, "static");
  entity.exported = entity.linked && (member || (name > s.start && code_[name - 1].is("*")));
  entity.initialises = s.start > s.begin && entity.role == Role::Variable;
  for (size_t i = s.start; member && i < name; ++i) {
    if (code_[i].is_word() && code_[i + 1].is("<")) entity.owners.push_back(code_[i].text);
  }
}

Entity Declarations::classify(const Statement& s, Entity entity) const {
  if (s.murky || s.body || s.start >= s.end) return entity;
  const Token& first = code_[s.start];
  const bool instantiation =
      first.is("template") || (first.is("extern") && code_[s.start + 1].is("template"));
  const bool alias = first.is("using") && s.start + 2 < s.end && code_[s.start + 2].is("=");
  if (instantiation || first.is("namespace") || (first.is("using") && !alias)) return entity;
  for (const size_t word : s.declarators) entity.names.push_back(code_[word].text);
  if (s.name) entity.names.insert(entity.names.begin(), code_[*s.name].text);
  if (first.is("static_assert")) {
    entity.role = Role::Prototype;
    entity.names.clear();
  } else if (alias || holds({s.start, s.end}, "typedef concept") ||
             (s.class_key && s.end <= *s.class_key + 3)) {
    entity.role = Role::Type;
  } else if (is_prototype(s)) {
    entity.role = Role::Prototype;
    entity.linked = !holds({s.start, s.end}, "static");
  } else if (s.name ? has_signature(s, "")
                    : !s.declarators.empty() && s.declarators.front() > s.start) {
    entity.role = !s.name && is_constant(s) ? Role::Constant : Role::Variable;
    entity.compile_time = holds({s.start, s.end}, "constexpr");
    entity.specialisation = s.start == s.begin + 3;
    note_linkage(s, entity);
  }
  return entity;
}

}  // namespace whittle::lang::cpp
