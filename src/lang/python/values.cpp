#include "lang/python/values.h"

namespace whittle::lang::python {

Value value_of(Resolver& resolver, const Meaning& variable) {
  const Code code = resolver.code(variable.module);
  const Entity& entity = *variable.entity;
  size_t at = entity.first_token;
  while (at < entity.head_end && !code[at].is("=")) ++at;
  if (++at >= entity.head_end) return {};
  Value value;
  value.container = code[at].is("[") || code[at].is("{") || code[at].is("(");
  if (!code[at].is(Token::Kind::Name)) return value;
  const std::vector<Act> acts = acts_in(code, {at, entity.head_end});
  if (acts.empty()) return value;
  if (acts.front().kind == Act::Kind::Read) {
    value.alias = acts.front().dotted;
  } else {
    value.maker = acts.front().dotted.back();
  }
  return value;
}

bool can_change(Resolver& resolver, const Meaning& meaning) {
  const Entity::Role role = meaning.entity->role;
  if (role == Entity::Role::Class) return !meaning.rest.empty();
  if (role == Entity::Role::Function || role == Entity::Role::Kernel) return false;
  const Value value = value_of(resolver, meaning);
  if (!value.alias.empty()) {
    return any(resolver.meanings(meaning.module, value.alias), [&](const Meaning& origin) {
      return origin.kind == Meaning::Kind::Own && origin.entity->role != Entity::Role::Class;
    });
  }
  return value.container ||
         (!value.maker.empty() &&
          !is_one_of(value.maker, "NewType ParamSpec TypeVar compile frozenset namedtuple object"));
}

bool is_fresh(Resolver& resolver, const std::string& module, const Entity& function,
              std::string_view name) {
  const Code code = resolver.code(module);
  for (size_t at = function.first_token; at < function.head_end; ++at) {
    if (code[at].text == name) return code[at - 1].is("**");
  }
  bool made = false;
  for (const Act& act : acts_in(code, {function.head_end, function.end})) {
    if (act.kind != Act::Kind::Bind || act.dotted.front() != name) continue;
    if (!act.fresh) return false;
    made = made || !act.augments;
  }
  return made;
}

}  // namespace whittle::lang::python
