// What one Python module binds, and in which order.
#pragma once

#include <optional>

#include "lang/python/outline.h"

namespace whittle::lang::python {

// At module level, whichever way its conditions go.
bool always_binds(const IndexedOutline& module, std::string_view name);
// True if other code runs before the name is bound than did before.
bool moved(const IndexedOutline& before, const IndexedOutline& after, std::string_view name);
// True if each name in the head of `entity`, of `after`, is bound by then, and each of its terms is
// one that `before` evaluates too.
bool resolves(const IndexedOutline& before, const IndexedOutline& after, const Entity& entity);

// True if the module goes on to do something, such as set a variable, and then imports more.
bool precedes_set_up(const IndexedOutline& module, const Entity& entity);

// Empty unless __all__ is made only of literals.
std::optional<Names> exports_of(const IndexedOutline& module);
// True if __all__ may hold the name.
bool is_exported(const IndexedOutline& module, std::string_view name);
bool mentions_global(const Outline& module, std::string_view name);

std::vector<const Entity*> classes_around(const IndexedOutline& module, const Entity& member);
// True if another statement of the member's class mentions it or, with `fields`, assigns it.
bool class_body_uses(const IndexedOutline& module, const Entity& member, bool fields);

}  // namespace whittle::lang::python
