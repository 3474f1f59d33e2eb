#include "lang/cpp/archives.h"

#include <utility>

namespace whittle::lang::cpp {
namespace {

using evidence::BuildMap;

// Adds to `set` all that the edges lead to from it.
void close_over(const std::multimap<uint32_t, uint32_t>& edges, std::set<uint32_t>& set) {
  for (std::vector<uint32_t> pending(set.begin(), set.end()); !pending.empty();) {
    auto [edge, end] = edges.equal_range(pending.back());
    for (pending.pop_back(); edge != end; ++edge) {
      if (set.insert(edge->second).second) pending.push_back(edge->second);
    }
  }
}

// Goes through the words that some functions may refer to, also by way of the unit's other
// declarations: a constant can decide whether a call is compiled, and an inline function makes its
// calls in its caller's object.
class Mentions {
 public:
  Mentions(const Unit& unit, const UnitQueries& queries, const CppImpact& reach)
      : unit_(unit), queries_(queries) {
    for (const auto& [function, cause] : reach.host_functions) add(function);
    // What a macro of the project declares has no known name.
    for (const IndexedOutline* file : unit) {
      for (const Entity& entity : file->outline.entities) {
        if (entity.role == Entity::Role::Opaque && !entity.head.words.empty() &&
            !entity.tests_definition && !queries.definitions_of(entity.head.words.front()).empty())
          add(&entity);
      }
    }
  }

  // `test` gets a word and its declarations.
  template <class Test>
  bool any_is(const Test& test) {
    while (!pending_.empty()) {
      const std::string_view word = pending_.back();
      pending_.pop_back();
      const auto declarations = queries_.definitions_of(word);
      if (test(word, declarations)) return true;
      for (const Entity* entity : declarations) add(entity);
      if (any(declarations, [](auto* entity) { return entity->role == Entity::Role::Type; }))
        add_unnamed_users(word);
    }
    return false;
  }

 private:
  void add(const Entity* entity) {
    if (!entities_.insert(entity).second) return;
    bool own = entity->role != Entity::Role::Opaque;  // its name, where it first stands
    for (const Entity::Part* part : {&entity->head, &entity->body}) {
      Budget::spend(100 * part->words.size());
      for (const std::string_view word : part->words) {
        if (word == entity->name() && std::exchange(own, false)) continue;
        if (word == "extern" && part == &entity->head) continue;
        if (words_.insert(word).second) pending_.push_back(word);
      }
    }
  }

  // Members, operators and specialisations are called through their class.
  void add_unnamed_users(std::string_view type) {
    for (const IndexedOutline* file : unit_) {
      for (const auto& [user, in_head] : file->uses_of(type)) {
        if (user->role != Entity::Role::Opaque && !user->linked &&
            (in_head || has(user->owners, type)))
          add(user);
      }
    }
  }

  const Unit& unit_;
  const UnitQueries& queries_;
  std::set<const Entity*> entities_;
  std::set<std::string_view> words_;
  Names pending_;
};

bool may_lie_elsewhere(const Entity* entity) {
  return entity->role == Entity::Role::Prototype || entity->role == Entity::Role::Type ||
         has(entity->head.words, "extern");
}

}  // namespace

const Archives::Stakes& Archives::stakes_in(uint32_t binary) {
  const auto [found, inserted] = stakes_.try_emplace(binary);
  Stakes& stakes = found->second;
  stakes.unknown = stakes.unknown || !map_.knows_members;
  if (!inserted) return stakes;
  std::set<uint32_t> kept;
  std::set<uint32_t> members;
  std::multimap<uint32_t, uint32_t> keeps;
  for (uint32_t i = 0; i < map_.objects.size(); ++i) {
    const BuildMap::Object& object = map_.objects[i];
    if (!has(object.binaries, binary)) continue;
    (has(object.member.of, binary) ? members : kept).insert(i);
    Budget::spend(200 * object.needs.size());
    for (const uint32_t needed : object.needs) {
      if (!edited_[i] && has(map_.objects[needed].binaries, binary)) keeps.emplace(i, needed);
    }
  }
  close_over(keeps, kept);
  std::set<uint32_t> loose;  // that matter, or that bring in one which does
  std::multimap<uint32_t, uint32_t> needed_by;
  for (const uint32_t i : members) {
    if (kept.contains(i)) continue;
    if (map_.objects[i].member.acts_unused) loose.insert(i);
    for (const uint32_t needed : map_.objects[i].needs) needed_by.emplace(needed, i);
  }
  close_over(needed_by, loose);
  for (const uint32_t i : loose) {
    const BuildMap::Member& member = map_.objects[i].member;
    Budget::spend(10 * (member.defines.size() + member.involves.size()));
    for (const std::string_view name : split(member.defines, " ")) stakes.defined.insert(name);
    for (const std::string_view name : split(member.involves, " ")) stakes.involved.insert(name);
  }
  stakes.unknown = stakes.unknown || stakes.defined.contains("*");
  return stakes;
}

bool Archives::may_relink(const BuildMap::Object& object, const Unit& unit,
                          const CppImpact& reach) {
  std::vector<const Stakes*> all;
  for (const uint32_t binary : object.binaries) {
    const Stakes& stakes = stakes_in(binary);
    if (stakes.unknown || !stakes.defined.empty() || !stakes.involved.empty())
      all.push_back(&stakes);
  }
  if (all.empty()) return false;
  const UnitQueries queries(unit, map_, object);
  return Mentions(unit, queries, reach).any_is([&](std::string_view word, auto& declarations) {
    return any(all, [&](const Stakes* stakes) {
      // In a body, `extern` declares what the outline does not hold.
      if (stakes->unknown) return word == "extern" || any(declarations, may_lie_elsewhere);
      return stakes->defined.contains(word) ||
             (!declarations.empty() && stakes->involved.contains(word));
    });
  });
}

}  // namespace whittle::lang::cpp
