#include "lang/python/gains.h"

#include "base/path.h"
#include "lang/python/loaders.h"

namespace whittle::lang::python {
namespace {

using evidence::Fact;

// Tokenizes single entities, since few of a module's are edited.
class Excerpts {
 public:
  explicit Excerpts(const Outline& outline) : outline_(outline), lines_(outline) {}

  bool holds(const Entity& entity) const {
    return &entity >= outline_.entities.data() &&
           &entity < outline_.entities.data() + outline_.entities.size();
  }

  void find_keys(std::string_view module, const Entity& entity,
                 const std::function<void(const std::string&)>& emit) {
    const std::string_view lines = lines_.of(entity);
    const bool indented = lines.starts_with(' ') || lines.starts_with('\t');
    const std::string text = (indented ? "if 1:\n" : "") + std::string(lines);
    Tokens tokens;
    try {
      tokens = tokenize(text);
    } catch (const UntrustedDiff&) {
      throw;
    } catch (const Error&) {
      return;  // it shares a line with the end of another statement
    }
    const Code code = tokens.code;
    const Range own = own_tokens(entity);
    const size_t first = indented ? 5 : 0;
    const Range range{first, std::min(first + own.second - own.first, code.size() - 1)};
    find_module_keys(module, code, range, emit);
    for (size_t at = range.first; at < range.second && entity.loads.module.empty(); ++at) {
      const Token& token = code[at];
      const bool defines = at > 0 && (code[at - 1].is("def") || code[at - 1].is("class"));
      // A parameter, a keyword or a variable that is given a value.
      if (token.is(Token::Kind::Name) && !defines && !code[at + 1].is("="))
        emit(Gains::word_key(token.text));
      if (token.is(Token::Kind::String) && (!is_docstring(code, at) || contains(token.text, ">>>")))
        find_keys_in_string(token.text, emit);
      if (const std::string_view word = plain_string(token); !word.empty())
        emit(Gains::string_key(word));
    }
  }

 private:
  static void find_keys_in_string(std::string_view text,
                                  const std::function<void(const std::string&)>& emit) {
    if (contains(text, " ") && !contains(text, ">>>")) return;
    for (size_t at = 0; at < text.size(); ++at) {
      const size_t start = at;
      while (at < text.size() && is_word(text[at])) ++at;
      if (at > start) emit(Gains::word_key(text.substr(start, at - start)));
    }
  }

  const Outline& outline_;
  SourceLines lines_;
};

}  // namespace

Gains::Gains(const evidence::StoredFacts& facts, const std::vector<Past>& pasts, OutlineCache& base)
    : facts_(facts), base_(base.tree()) {
  for (const Past& past : pasts) {
    past_trees_.push_back(&past.outlines.tree());
    Strings modules = past.paths;
    for (const std::string& path : modules) {
      if (path.ends_with(".py") && !base.tree().exists(path)) gone_.push_back(path);
    }
    std::erase_if(modules,
                  [&](auto& path) { return !path.ends_with(".py") || !base.tree().exists(path); });
    base.prepare(modules);
    past.outlines.prepare(modules);
    for (const std::string& path : modules)
      add(*modules_.insert(path).first, past.outlines.get(path).outline, base.get(path).outline);
  }
}

void Gains::add(const std::string& module, const Outline& then, const Outline& now) {
  Excerpts was(then);
  Excerpts is(now);
  std::map<std::pair<std::string, Use>, std::unordered_map<std::string, int>> counts;
  std::set<const Entity*> counted;
  std::map<std::string, int> definitions;
  const auto count = [&](const Entity& entity) {
    if (!counted.insert(&entity).second) return;
    const int sign = is.holds(entity) ? 1 : -1;
    const Reader reader = reader_of(module, entity);
    auto& keys = counts[{reader.name, reader.use}];
    (sign > 0 ? is : was).find_keys(module, entity, [&](auto& key) { keys[key] += sign; });
    // A name that an import takes from another module is another thing.
    if (!entity.loads.name.empty() && sign > 0 &&
        !any(then.entities, [&](auto& old) { return old.head.hash == entity.head.hash; }))
      keys[word_key(entity.loads.name)] = 1;
  };
  for (const auto& [kind, entity, other] : edits_between(then, now)) {
    count(*entity);
    if (other != nullptr) count(*other);
    if (entity->role != Entity::Role::Import && entity->loads.module.empty() &&
        (kind == Edit::Kind::Added || kind == Edit::Kind::Removed))
      definitions[qualified_name(*entity)] += kind == Edit::Kind::Added ? 1 : -1;
  }
  for (const auto& [name, more] : definitions) {
    if (more > 0) new_.insert(evidence::joined(module, name));
  }
  for (const auto& [reader, keys] : counts) {
    for (const auto& [key, more] : keys) {
      if (more > 0) gained_[key].push_back({module, reader.first, reader.second});
    }
  }
}

const std::vector<Reader>& Gains::of(const std::string& key) const {
  static const std::vector<Reader> kNone;
  const auto found = gained_.find(key);
  return found != gained_.end() ? found->second : kNone;
}

Strings Gains::replaced_by(std::string_view module) const {
  const auto dotted = [](std::string_view path) {
    return name_of(path) == "__init__.py" ? parent_of(path) : path.substr(0, path.rfind('.'));
  };
  Strings found = gone_;
  std::erase_if(found, [&](auto& path) { return !is_at_or_below(dotted(module), dotted(path)); });
  return found;
}

Bitmap Gains::loaders(const std::string& module) const {
  Bitmap found;
  Strings pending{module};
  for (size_t next = 0; next < pending.size(); ++next) {
    const std::string path = pending[next];
    if (modules_.contains(path) && !facts_.who(Fact::Imported, path).any())
      found |= collectors(path);
    for (const std::string& key : keys_of_module(Access::Loads, path, base_)) {
      for (const Reader& reader : of(key)) {
        const bool is_old_function = reader.use == Use::Read && !is_new(reader.module, reader.name);
        found |= is_old_function ? facts_.who(Fact::EnteredPython, reader.module, reader.name)
                                 : facts_.who(Fact::Imported, reader.module);
        if (!is_old_function && !has(pending, reader.module)) pending.emplace_back(reader.module);
      }
    }
  }
  return facts_.recordings_in(found - facts_.who(Fact::Imported, module));
}

Bitmap Gains::collectors(std::string_view module) const {
  Bitmap found;
  for (const Tree* tree : past_trees_) found |= collectors_of(facts_, *tree, module);
  return found;
}

Bitmap collectors_of(const evidence::StoredFacts& facts, const Tree& recorded,
                     std::string_view path) {
  Bitmap found;
  for (bool goes_on = is_test_file(path); goes_on;
       goes_on = !path.empty() && recorded.kind(path) != EntryKind::Folder) {
    path = parent_of(path);
    found |= facts.recordings_in(facts.who(Fact::Listed, path));
  }
  return found;
}

}  // namespace whittle::lang::python
