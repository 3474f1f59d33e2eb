#include "lang/python/statement_ids.h"

#include <fmt/core.h>

#include "lang/python/readers.h"

namespace whittle::lang::python {
namespace {

// Thousands of records ask for the lines of the same few modules.
class StatementsByLine {
 public:
  explicit StatementsByLine(const Tree& tree) : tree_(tree) {}

  StatementAt at(const std::string& path, int line) {
    const auto [found, inserted] = modules_.try_emplace(path);
    if (inserted) found->second = read(path);
    const Lines& lines = found->second;
    if (line == 0 || lines.empty()) return {};
    // The recorder gives the work that fills a cache a line beyond the file's end.
    const auto after = lines.upper_bound(line);
    if (after == lines.end()) return {fmt::format("#{}", line), {}};
    return after == lines.begin() ? StatementAt{} : std::prev(after)->second;
  }

 private:
  using Lines = std::map<int, StatementAt>;  // each holds from its line on

  Lines read(const std::string& path) const {
    const Outline outline = OutlineCache::read(tree_, path);
    if (!outline.failure.empty()) return {};
    const Tokens tokens = tokenize(*outline.text);
    Lines lines;
    int last = 0;
    for (const Entity& entity : outline.entities) {
      last = std::max(last, entity.last_line);
      if (entity.nested) continue;
      StatementAt statement{statement_id(entity), callees_of(tokens.code, entity)};
      const auto [slot, inserted] = lines.try_emplace(entity.first_line, statement);
      // Nothing says which of one line's statements did something.
      if (!inserted && entity.loads.module.empty()) slot->second = {};
    }
    lines[std::max(last, tokens.code.back().line) + 1];
    return lines;
  }

  const Tree& tree_;
  std::map<std::string, Lines> modules_;
};

}  // namespace

std::string statement_id(const Entity& entity) {
  return entity.names.empty() ? fmt::format("#{:x}", entity.head.hash) : qualified_name(entity);
}

bool has_id(const Entity& entity, std::string_view id) {
  return !entity.nested && id.ends_with(entity.name()) && statement_id(entity) == id;
}

Strings callees_of(Code code, const Entity& entity) {
  Strings names;
  for (const Mention& mention : entity.head.mentions) {
    if (mention.how == Mention::How::Called) names.emplace_back(mention.name);
  }
  for (const Names& decorator : entity.decorators) names.emplace_back(decorator.back());
  if (entity.role != Entity::Role::Class) return names;
  for (const Names& base : bases_in(code, {entity.first_token, entity.head_end}))
    names.emplace_back(base.back());
  return names;
}

StatementAt find_statement(Sources& sources, const std::string& path, int line) {
  return sources.cache<StatementsByLine>().at(path, line);
}

}  // namespace whittle::lang::python
