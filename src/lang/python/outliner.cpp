// Divides Python into functions, and the statements that run when it is imported.
#include <algorithm>
#include <set>

#include "base/budget.h"
#include "base/text.h"
#include "lang/python/heads.h"
#include "lang/python/statements.h"
#include "lang/python/words.h"

namespace whittle::lang::python {
namespace {

using Role = Entity::Role;

// Where a statement stands.
struct Place {
  Names owners;
  uint64_t condition = 0;  // a hash of the clauses around it
  bool nested = false;
  uint32_t compound = 0;
  bool guarded = false;
  bool script = false;
};

class Outliner {
 public:
  explicit Outliner(Tokens& tokens) : code_(tokens.code), statements_(read_statements(tokens)) {}

  std::vector<Entity> run() {
    entities_.reserve(statements_.size());
    read_block({0, statements_.size()}, {});
    return std::move(entities_);
  }

 private:
  uint64_t hash(Range range, uint64_t seed) const { return hash_of(code_, range, seed); }
  void add_mentions(Range range, std::vector<Mention>& out) const {
    python::add_mentions(code_, range, docstrings_, out);
  }
  Range children_of(size_t index) const {
    return {index + 1, index + 1 + statements_[index].children};
  }

  Entity begin_entity(const Statement& s, const Place& place, Role role) const {
    Budget::spend(2000 + 200 * (s.names.size() + place.owners.size()));
    Entity entity;
    entity.role = role;
    entity.names = s.names;
    entity.owners = place.owners;
    entity.head.hash = place.condition;
    entity.conditional = place.condition != 0;
    entity.nested = place.nested;
    entity.compound = place.compound;
    entity.guarded = place.guarded;
    entity.script = place.script;
    entity.first_token = static_cast<uint32_t>(s.head.first);
    entity.head_end = static_cast<uint32_t>(s.head.second);
    entity.end = static_cast<uint32_t>(s.end);
    entity.first_line = code_[s.head.first].line;
    size_t last = s.end - 1;
    while (code_[last].is(Token::Kind::Dedent)) --last;
    entity.last_line = code_[last].line;
    return entity;
  }

  // The tokens of the string that starts a block; empty if there is none.
  Range docstring(size_t at) const {
    while (code_[at].is(Token::Kind::Newline) || code_[at].is(Token::Kind::Indent)) ++at;
    size_t end = at;
    while (code_[end].is(Token::Kind::String)) ++end;
    return {at, end > at && code_[end].is(Token::Kind::Newline) ? end + 1 : at};
  }

  void read_block(Range indexes, const Place& place) {
    uint64_t chain = 0;  // an `else` depends on the clauses before it
    for (size_t i = indexes.first; i < indexes.second; i = children_of(i).second) {
      const Statement& s = statements_[i];
      const Token& first = code_[s.head.first];
      if (s.kind == Statement::Kind::Function) {
        add_function(i, place);
      } else if (s.kind == Statement::Kind::Class) {
        add_class(i, place);
      } else if (s.kind == Statement::Kind::Import) {
        add_imports(s, place);
      } else if (s.kind == Statement::Kind::Clause) {
        const bool continues = is_one_of(first.text, "elif else except finally case");
        chain = hash(s.head, continues ? combine(chain, place.condition) : place.condition);
        if (!continues && place.compound == 0) ++compounds_;
        add_clause(i, place, chain);
      } else if (const Range text = docstring(s.head.first); text.second > s.end) {
        if (s.head.first == 0) add_module_docstring(s);
      } else if (s.end > s.head.first + 1 || !(first.is("pass") || first.is("..."))) {
        add_simple(s, place);
      }
    }
  }

  void add_module_docstring(const Statement& s) {
    Entity& entity = entities_.emplace_back(begin_entity(s, {}, Role::Constant));
    entity.names = {"__doc__"};
    entity.inert = true;
    entity.docstring = hash(s.head, 0);
  }

  void add_clause(size_t index, const Place& place, uint64_t condition) {
    const Statement& s = statements_[index];
    const Range test{s.head.first + 1, s.head.second - 1};
    const bool never = code_[s.head.first].is("if") &&
                       code_[test.second - 1].text == "TYPE_CHECKING" &&
                       after_dotted(code_, test.first) == test.second;
    Entity entity = begin_entity(s, place, never ? Role::Constant : Role::Opaque);
    entity.head.hash = condition;
    entity.inert = never && is_inert_value(code_, test, entity.terms);
    add_mentions(s.head, entity.head.mentions);
    const Token& word = code_[s.head.first];
    entity.clause = true;
    entity.compound = place.compound != 0 ? place.compound : compounds_;
    const Place inside{
        place.owners,
        condition,
        false,
        entity.compound,
        place.guarded || is_one_of(word.text, "for try while with"),
        place.script ||
            (word.is("if") && test.second == test.first + 3 && code_[test.first].is("__name__") &&
             code_[test.first + 1].is("==") && plain_string(code_[test.first + 2]) == "__main__")};
    entities_.push_back(std::move(entity));
    if (!never) read_block(children_of(index), inside);
  }

  void read_head(const Statement& s, Entity& entity) const {
    const size_t own = s.decorators.empty() ? s.head.first : s.decorators.back().second;
    const bool function = s.kind == Statement::Kind::Function;
    entity.head.hash = stable_hash(
        entity.name(), hash({s.head.first, function ? own : s.head.second}, entity.head.hash));
    if (function) entity.function.signature = hash({own, s.head.second}, 0);
    entity.inert = s.simple;
    for (const Range& range : s.values) {
      entity.inert = is_inert_value(code_, range, entity.terms) && entity.inert;
      add_mentions(range, entity.head.mentions);
    }
    entity.dotted_value = !entity.terms.empty();
    // The strings of an inert value are only data.
    if (entity.inert && !entity.dotted_value)
      std::erase_if(entity.head.mentions, [](const Mention& mention) { return mention.attribute; });
    for (const Range& range : s.annotations) {
      // A dataclass acts on its fields' annotations even if they are postponed.
      if (postponed_ && function) continue;
      entity.inert = is_inert_annotation(code_, range, entity.terms) && entity.inert;
      add_mentions(range, function ? entity.annotations : entity.head.mentions);
    }
    entity.function.inert_signature = entity.inert;
    for (const Range& range : s.decorators) {
      add_mentions(range, entity.head.mentions);
      // Some of them refuse others.
      if (is_inert_decorator(code_, range, entity.terms)) {
        if (s.decorators.size() > 1) entity.terms.push_back(hash({s.head.first, own}, 0));
        continue;
      }
      entity.inert = false;
      const Names& parts = entity.decorators.emplace_back(dotted_at(code_, range.first));
      entity.escapes = entity.escapes || parts.back() != "dataclass";
    }
  }

  void add_simple(const Statement& s, const Place& place) {
    Entity entity = begin_entity(s, place, Role::Constant);
    read_head(s, entity);
    if (s.kind != Statement::Kind::Assignment || !entity.inert) {
      entity.role = Role::Opaque;
      entity.inert = false;
      entity.head.mentions.clear();
      // Assigning to a name does not read it.
      const bool assigns = s.kind == Statement::Kind::Assignment && s.simple;
      add_mentions({s.head.first + (assigns ? 1 : 0), s.end}, entity.head.mentions);
    }
    entity.statement.augments = code_[s.head.first + 1].is("+=");
    entity.statement.deletes = code_[s.head.first].is("del");
    if (s.names.empty() && !s.annotations.empty())
      entity.statement.declares = code_[s.head.first].text;
    entity.statement.lists_exports = entity.name() == "__all__" && place.owners.empty();
    for (size_t i = s.head.first; entity.statement.lists_exports && i < s.end; ++i) {
      if (!code_[i].is(Token::Kind::String)) continue;
      entity.statement.exports.push_back(plain_string(code_[i]));
      entity.inert =
          entity.inert && entity.head.mentions.empty() && !code_[i + 1].is(Token::Kind::String);
    }
    entities_.push_back(std::move(entity));
  }

  // Only the first import of a module loads it.
  void add_load(const Statement& s, const Place& place, const std::string& module) {
    Entity entity = begin_entity(s, place, Role::Import);
    entity.head.hash = stable_hash(module, place.condition);
    if (!loaded_.insert(entity.head.hash).second) return;
    entity.owners.clear();
    entity.loads.module = module;
    entities_.push_back(std::move(entity));
  }

  void add_imports(const Statement& s, const Place& place) {
    size_t at = s.head.first + 1;
    const auto read_module = [&] {
      std::string module;
      for (; code_[at].is(Token::Kind::Name) || code_[at].is(".") || code_[at].is("..."); ++at)
        module += code_[at].text;
      add_load(s, place, module);
      return module;
    };
    const bool from = code_[s.head.first].is("from");
    std::string module = from ? read_module() : "";
    for (; at < s.end; ++at) {
      if (!code_[at].is(Token::Kind::Name) && !code_[at].is("*")) continue;
      Entity entity = begin_entity(s, place, Role::Constant);
      entity.names = {code_[at].text};
      if (from) {
        entity.loads.name = code_[at++].text;
      } else {
        module = read_module();
      }
      const bool renamed = code_[at].is("as");
      if (renamed) entity.names = {code_[at += 1].text};
      Budget::spend(20 * module.size());
      entity.loads.module = from || renamed ? module : std::string(entity.name());
      entity.inert = entity.name() != "*" && module != "__future__";
      postponed_ = postponed_ || (module == "__future__" && entity.name() == "annotations");
      entity.head.hash = stable_hash(
          entity.name(),
          stable_hash(entity.loads.name, stable_hash(entity.loads.module, place.condition)));
      entities_.push_back(std::move(entity));
      if (at >= s.end) break;
    }
  }

  void add_class(size_t index, const Place& place) {
    const Statement& s = statements_[index];
    Entity entity = begin_entity(s, place, Role::Class);
    read_head(s, entity);
    entity.derived = !s.decorators.empty() || !s.simple;
    entity.dotted_value = false;
    for (size_t i = s.values.empty() ? 0 : s.values[0].first;
         !s.values.empty() && i < s.values[0].second; ++i) {
      const Token& token = code_[i];
      const bool known = is_python_builtin(token.text) ? !token.is("type") && !token.is("bool")
                                                       : plain_classes_.contains(token.text);
      entity.derived = entity.derived || !(known || token.is(","));
      entity.escapes = entity.escapes || token.is("=");
      // Several bases may have no consistent order.
      entity.inert = entity.inert && known;
    }
    if (!entity.derived && place.owners.empty()) plain_classes_.insert(entity.name());
    entity.docstring = hash(docstring(s.head.second), 0);
    Place inside = place;
    inside.owners.push_back(entity.name());
    if (!place.nested) entities_.push_back(std::move(entity));
    const size_t first = entities_.size();
    read_block(children_of(index), inside);
    if (std::any_of(entities_.begin() + static_cast<std::ptrdiff_t>(first), entities_.end(),
                    [](const Entity& member) { return member.name() == "__init_subclass__"; }))
      plain_classes_.erase(s.names.front());
  }

  // True if a decorator compiles the function, so that it runs without being entered.
  bool is_compiled(const Statement& s, bool& triton) const {
    bool compiled = false;
    for (const Range& range : s.decorators) {
      const std::string_view name = code_[after_dotted(code_, range.first) - 1].text;
      if (!names_compiler(name)) continue;
      compiled = true;
      triton = name == "jit" && is_one_of(code_[range.first].text, "triton gluon");
    }
    return compiled;
  }

  // The functions inside these indexes that are entities of their own.
  void find_nested(Range indexes, std::vector<size_t>& found) const {
    for (size_t i = indexes.first; i < indexes.second; i = children_of(i).second) {
      bool triton = false;
      if (statements_[i].kind == Statement::Kind::Class) {
        find_nested(children_of(i), found);
      } else if (!is_compiled(statements_[i], triton)) {
        found.push_back(i);
      }
    }
  }

  void add_function(size_t index, const Place& place) {
    const Statement& s = statements_[index];
    Entity entity = begin_entity(s, place, Role::Function);
    const bool compiled = is_compiled(s, entity.function.triton);
    if (compiled) entity.role = Role::Kernel;
    const Range text = docstring(s.head.second);
    if (place.nested) {
      entity.head.hash = stable_hash(entity.name());
    } else {
      read_head(s, entity);
      entity.function.suspends = s.suspends;
      entity.docstring = hash(text, 0);
    }
    // `global` takes the outer names off an inner function's qualified name.
    const bool whole =
        compiled || (s.children > 0 && std::any_of(&code_[s.head.second], &code_[s.end],
                                                   [](auto& t) { return t.is("global"); }));
    std::vector<size_t> nested;
    if (!whole) find_nested(children_of(index), nested);
    size_t at = text.second;
    const auto absorb = [&](size_t end) {
      entity.body.hash = hash({at, end}, entity.body.hash);
      add_mentions({at, end}, entity.body.mentions);
    };
    for (const size_t inner : nested) {
      absorb(docstring(statements_[inner].head.second).second);
      entity.body.hash = combine(entity.body.hash, statements_[inner].suspends);
      at = statements_[inner].end;
    }
    // A body on the line of its `def` has no Dedent to end it.
    absorb(std::max(at, s.end - (code_[s.end - 1].is(Token::Kind::Dedent) ? 1 : 0)));
    Place inside{place.owners, 0, true};
    inside.owners.insert(inside.owners.end(), {entity.name(), "<locals>"});
    entities_.push_back(std::move(entity));
    if (!whole) read_block(children_of(index), inside);
  }

  Code code_;
  std::vector<Statement> statements_;
  Names docstrings_ = docstring_attributes(code_);
  std::vector<Entity> entities_;
  std::set<uint64_t> loaded_;
  std::set<std::string_view> plain_classes_;
  uint32_t compounds_ = 0;
  bool postponed_ = false;  // annotations are not evaluated
};

}  // namespace

void outliner(Outline& outline) {
  Tokens tokens = tokenize(*outline.text);
  check_size(tokens.code.size());
  outline.entities = Outliner(tokens).run();
  outline.doubts = std::move(tokens.doubts);
}

}  // namespace whittle::lang::python
