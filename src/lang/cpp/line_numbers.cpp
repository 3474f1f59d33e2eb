#include "lang/cpp/line_numbers.h"

namespace whittle::lang::cpp {
namespace {

constexpr std::string_view kLocation = "source_location";

// Whoever is only handed a source_location does not make one.
bool asks(const Entity& entity, std::string_view giver) {
  return entity.mentions(giver) && (giver != kLocation || entity.mentions("current"));
}

// It ends in a throw or an exit, itself or in a function that it names.
bool may_stop(const std::set<std::string_view>& words, const UnitQueries& queries) {
  const auto stops = [](std::string_view word) {
    return is_one_of(word,
                     "throw abort exit _exit _Exit quick_exit terminate __assert_fail "
                     "__builtin_trap __trap");
  };
  return any(words, [&](std::string_view word) {
    return stops(word) || any(queries.definitions_of(word), [&](const Entity* function) {
             return any(function->body.words, stops);
           });
  });
}

bool hides_line(const Entity& entity, const UnitQueries& queries) {
  if (entity.role != Entity::Role::Macro) return may_stop({entity.name()}, queries);
  std::vector<const Entity*> macros;
  const auto words = queries.expand(entity.head.words, &macros);
  // With the line pasted in, it only makes a name that no other has.
  const auto makes_name = [](const Entity* macro) {
    return any(macro->pasted,
               [](auto& pieces) { return pieces.empty() || has(pieces, "__LINE__"); });
  };
  return entity.denies || any(macros, makes_name) || may_stop(words, queries);
}

}  // namespace

std::set<std::string_view> line_givers(const Unit& unit, const UnitQueries& queries) {
  Names pending = queries.outside_line_macros();
  pending.insert(pending.end(), {"__LINE__", "__builtin_LINE", kLocation});
  std::set<std::string_view> givers(pending.begin(), pending.end());
  while (!pending.empty()) {
    const std::string_view giver = pending.back();
    pending.pop_back();
    for (const IndexedOutline* file : unit) {
      // A macro and a default argument are both worked out where they are used.
      for (const auto& [user, in_head] : file->uses_of(giver)) {
        if (!in_head || user->names.empty() || givers.contains(user->name()) ||
            !asks(*user, giver) || hides_line(*user, queries))
          continue;
        givers.insert(user->name());
        pending.push_back(user->name());
      }
    }
  }
  return givers;
}

bool takes_line(const Entity& entity, const std::set<std::string_view>& givers) {
  // A prototype only hands the line on to its callers.
  return entity.role != Entity::Role::Prototype &&
         any(givers, [&](auto giver) { return giver != entity.name() && asks(entity, giver); });
}

}  // namespace whittle::lang::cpp
