// What every language's outliner makes of a file: its declarations, with no comments or layout.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/budget.h"
#include "base/text.h"

namespace whittle::lang {

using Names = std::vector<std::string_view>;

template <class Entity>
struct BasicOutline {
  std::shared_ptr<const std::string> text;  // the names are views of it
  std::string failure;                      // if set, there are no entities
  std::vector<Entity> entities{};
  // Hashes of the constructs that the language may refuse or warn of, for all the outliner knows.
  std::vector<uint64_t> doubts{};
};

// `outliner` fills in an outline from its `text`. An Error of its own becomes the `failure`.
template <class Entity>
BasicOutline<Entity> outline_with(void (*outliner)(BasicOutline<Entity>&), std::string text) {
  BasicOutline<Entity> outline{std::make_shared<const std::string>(std::move(text)), ""};
  try {
    const Budget budget(limits::kWork / 16);
    outliner(outline);
  } catch (const Error& error) {
    outline.failure = error.what();
  }
  return outline;
}

inline void check_size(size_t tokens) {
  if (tokens > limits::kSourceTokens)
    throw Error(over_limit_message("the number of its tokens", limits::kSourceTokens));
}

// An outline, with who defines each name.
template <class Entity>
class Indexed {
 public:
  using Outline = BasicOutline<Entity>;

  explicit Indexed(Outline parsed) : outline(std::move(parsed)) {
    for (const Entity& entity : outline.entities) {
      for (const std::string_view name : entity.names) definitions_.emplace(name, &entity);
    }
  }
  Indexed(const Indexed&) = delete;
  Indexed& operator=(const Indexed&) = delete;

  std::vector<const Entity*> definitions_of(std::string_view name) const {
    std::vector<const Entity*> found;
    const auto [first, last] = definitions_.equal_range(name);
    for (auto entry = first; entry != last; ++entry) found.push_back(entry->second);
    Budget::spend(30 + 100 * found.size());
    return found;
  }

  const Outline outline;

 private:
  std::unordered_multimap<std::string_view, const Entity*> definitions_;
};

}  // namespace whittle::lang
