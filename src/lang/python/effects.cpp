#include "lang/python/effects.h"

#include "lang/python/scope.h"
#include "lang/python/values.h"

namespace whittle::lang::python {
namespace {

using Role = Entity::Role;

constexpr size_t kMostFunctions = 400;
// Harmless to call, but all who ask get the same object.
constexpr std::string_view kSharedLogger = "getLogger";
constexpr std::string_view kConstructors = "__new__ __init__ __post_init__";

std::string spelt(const Names& dotted) { return join(Strings(dotted.begin(), dotted.end()), "."); }

// Where an act stands.
struct Site {
  std::string module;
  const Entity* function = nullptr;  // null at the top level
};

class EffectFinder {
 public:
  EffectFinder(Resolver& resolver, const Strings& pure) : resolver_(resolver), pure_(pure) {}

  Effect run(const std::string& module, const Entity& entity) {
    const Site site{module};
    const bool defines =
        entity.role == Role::Function || entity.role == Role::Kernel || entity.role == Role::Class;
    if (entity.loads.module.empty()) {
      for (const Act& act : resolver_.acts(module, {entity.first_token, entity.head_end})) {
        if (act.kind == Act::Kind::Bind && !defines) effect_.bound.push_back(act.dotted.front());
        const size_t written = effect_.written.size();
        apply(site, act);
        read_pending();
        if (effect_.written.size() > written)
          effect_.keys.insert(effect_.keys.end(), act.keys.begin(), act.keys.end());
      }
    }
    if (entity.role == Role::Class) subclass(module, entity);
    for (const std::string_view name : entity.names) {
      if (!has(effect_.bound, name)) effect_.bound.push_back(name);
    }
    read_pending();
    store_through_locals(module, entity);
    if (!effect_.written.empty())
      effect_.keys.insert(effect_.keys.end(), entity.names.begin(), entity.names.end());
    return std::move(effect_);
  }

 private:
  // A parameter or a local may stand for any object that was named on the way.
  void store_through_locals(const std::string& module, const Entity& entity) {
    if (loose_.empty()) return;
    if (shares_logger_) unknown("may change", loose_);
    const size_t written = effect_.written.size();
    for (const auto& [site, dotted] : named_) {
      for (const Meaning& meaning : resolver_.meanings(site.module, dotted)) {
        if (meaning.kind == Meaning::Kind::Own && can_change(resolver_, meaning))
          store(site, meaning, dotted);
      }
    }
    if (effect_.written.size() == written) return;
    for (const Act& act : resolver_.acts(module, {entity.first_token, entity.head_end}))
      effect_.keys.insert(effect_.keys.end(), act.keys.begin(), act.keys.end());
  }

  void change_local(const Site& site, const Names& dotted) {
    if (loose_.empty() && !is_fresh(resolver_, site.module, *site.function, dotted.front()))
      loose_ = spelt(dotted);
  }

  void read_pending() {
    while (!pending_.empty() && effect_.unknown.empty()) {
      const Site inner = std::move(pending_.back());
      pending_.pop_back();
      for (const Act& act :
           resolver_.acts(inner.module, {inner.function->head_end, inner.function->end}))
        apply(inner, act);
    }
  }

  void unknown(std::string_view verb, const std::string& name) {
    if (effect_.unknown.empty()) effect_.unknown = std::string(verb) + " " + name;
  }

  bool first_time(const Entity& entity, std::string_view purpose) {
    if (seen_.size() > kMostFunctions) unknown("calls", "too much to follow");
    return effect_.unknown.empty() && seen_.emplace(&entity, purpose).second;
  }

  void write(const Site& site, const std::string& module, std::string_view name) {
    effect_.written.emplace(module, name);
    if (site.function != nullptr)
      effect_.writers.emplace(site.module, qualified_name(*site.function));
  }

  void apply(const Site& site, const Act& act) {
    const std::string_view root = act.dotted.front();
    if (act.kind == Act::Kind::Global) write(site, site.module, root);
    if (act.kind == Act::Kind::Bind && act.augments && site.function == nullptr)
      return apply(site, {Act::Kind::Store, act.dotted});
    if (act.kind == Act::Kind::Read || is_one_of(act.dotted.back(), "get items values"))
      named_.emplace_back(site, act.dotted);
    if (act.kind != Act::Kind::Call && act.kind != Act::Kind::Store) return;
    shares_logger_ = shares_logger_ || act.dotted.back() == kSharedLogger;
    if (site.function != nullptr && !site.function->owners.empty() && is_one_of(root, "self cls"))
      return on_own_class(site, act);
    if (is_one_of(root, "exec eval globals __import__ breakpoint") ||
        (site.function == nullptr && is_one_of(root, "vars locals input")))
      return unknown("calls", std::string(root));
    const std::vector<Meaning> meanings = resolver_.meanings(site.module, act.dotted);
    // A call that is there for its effect may change its arguments, unless its code shows more.
    const bool unread = any(meanings, [](auto& one) { return one.kind == Meaning::Kind::Foreign; });
    if (site.function == nullptr || unread || is_one_of(root, "setattr delattr")) {
      for (const std::string_view name : act.arguments) {
        for (const Meaning& meaning : resolver_.meanings(site.module, {name}))
          store(site, meaning, {name});
        if (is_one_of(root, "setattr delattr")) break;
      }
      if (is_one_of(root, "setattr delattr") && site.function == nullptr)
        unknown("calls", std::string(root));
    }
    for (const Meaning& meaning : meanings) {
      const bool method = meaning.kind == Meaning::Kind::Own && !meaning.rest.empty();
      if (act.kind == Act::Kind::Store) store(site, meaning, act.dotted);
      if (act.kind == Act::Kind::Call || method) call(site, meaning, act);
    }
  }

  void store(const Site& site, const Meaning& meaning, const Names& dotted) {
    if (meaning.kind == Meaning::Kind::Own) {
      write(site, meaning.module, meaning.entity->name());
      return store_to_origin(site, meaning, dotted);
    }
    if (meaning.kind == Meaning::Kind::Local && site.function != nullptr)
      return change_local(site, dotted);
    // At the top level a name that no statement binds plainly is a loop's, which may be anything.
    if (meaning.kind != Meaning::Kind::Local || dotted.size() > 1)
      unknown("may change", spelt(dotted));
  }

  // A variable may be another's alias, and a class shares what its bases hold.
  void store_to_origin(const Site& site, const Meaning& meaning, const Names& dotted) {
    const Entity& entity = *meaning.entity;
    if (entity.role == Role::Function || entity.role == Role::Kernel ||
        !first_time(entity, "(store)"))
      return;
    if (entity.role == Role::Class) {
      for (const Meaning& base : bases_of(meaning.module, entity)) {
        if (base.kind == Meaning::Kind::Own && !meaning.rest.empty() &&
            !resolver_.outline(base.module).definitions_of(meaning.rest.front()).empty())
          store(site, {base.kind, base.module, base.entity, meaning.rest}, dotted);
      }
      return;
    }
    const Value value = value_of(resolver_, meaning);
    if (value.maker == kSharedLogger) unknown("may change", spelt(dotted));
    if (value.alias.empty()) return;
    for (const Meaning& origin : resolver_.meanings(meaning.module, value.alias)) {
      if (origin.kind != Meaning::Kind::Local) store(site, origin, dotted);
    }
  }

  void call(const Site& site, const Meaning& meaning, const Act& act) {
    if (meaning.kind == Meaning::Kind::Own) return call_own(site, meaning, act);
    const bool pure = meaning.kind == Meaning::Kind::Foreign && is_listed(meaning.module, pure_) &&
                      !(act.discarded && act.chained);
    const bool local = meaning.kind == Meaning::Kind::Local &&
                       (site.function != nullptr || !act.discarded || act.dotted.size() == 1);
    if (local && act.discarded && site.function != nullptr && act.dotted.size() > 1)
      change_local(site, act.dotted);
    if (!pure && !local && (site.function == nullptr || act.discarded))
      unknown("calls", spelt(act.dotted));
  }

  void call_own(const Site& site, const Meaning& meaning, const Act& act) {
    const Entity& entity = *meaning.entity;
    if (entity.role == Role::Function || entity.role == Role::Kernel) {
      if (meaning.rest.empty()) return enter(meaning.module, entity);
      // Such as the `register` that a decorator gave it.
      if (site.function == nullptr || act.discarded) write(site, meaning.module, entity.name());
      return;
    }
    if (entity.role != Role::Class) return call_value(site, meaning, act);
    if (!meaning.rest.empty()) {
      // The method may be another library's, such as an abstract class's `register`.
      if (act.discarded && site.function == nullptr) write(site, meaning.module, entity.name());
      return methods(meaning.module, entity, meaning.rest.front());
    }
    methods(meaning.module, entity, kConstructors);
    if (act.chained || site.function == nullptr) methods(meaning.module, entity, "__call__");
  }

  // A variable is called, or one of its methods. That is judged by what it was made of.
  void call_value(const Site& site, const Meaning& meaning, const Act& act) {
    const Entity& entity = *meaning.entity;
    const std::string_view method = meaning.rest.empty() ? "__call__" : meaning.rest.back();
    // A method that is called for its effect may change the object, whatever its name is.
    if (act.discarded && !meaning.rest.empty()) {
      write(site, meaning.module, entity.name());
      if (!value_of(resolver_, meaning).alias.empty()) store_to_origin(site, meaning, act.dotted);
    }
    if (!first_time(entity, method)) return;
    for (const Act& part : resolver_.acts(meaning.module, {entity.first_token, entity.head_end})) {
      if (part.kind != Act::Kind::Call && (part.kind != Act::Kind::Read || !meaning.rest.empty()))
        continue;
      for (const Meaning& maker : resolver_.meanings(meaning.module, part.dotted)) {
        if (maker.kind != Meaning::Kind::Own) {
          // A container's own method is a store. Any other, on a logger say, may reach far.
          const bool for_effect =
              act.discarded && act.kind == Act::Kind::Call && site.function == nullptr;
          call(site, maker, {Act::Kind::Call, act.dotted, for_effect, for_effect});
          continue;
        }
        call_own(site, maker, part);
        if (maker.entity->role == Role::Class) methods(maker.module, *maker.entity, method);
        if (part.kind != Act::Kind::Call || (site.function != nullptr && !act.discarded)) continue;
        for (const std::string_view name : entity.names) write(site, meaning.module, name);
      }
    }
  }

  void on_own_class(const Site& site, const Act& act) {
    const IndexedOutline& module = resolver_.outline(site.module);
    const std::string_view member = act.dotted.size() > 1 ? act.dotted[1] : "";
    const bool shared = act.dotted.front() == "cls" || member == "__class__" ||
                        any(module.definitions_of(member), [&](const Entity* entity) {
                          return entity->owners == site.function->owners &&
                                 entity->role != Role::Function &&
                                 holds_things(site.module, *entity);
                        });
    if (act.kind == Act::Kind::Store && shared)
      write(site, site.module, site.function->owners.front());
    if (act.kind == Act::Kind::Store && act.deep && loose_.empty()) loose_ = spelt(act.dotted);
    for (const Entity* owner : classes_around(module, *site.function)) {
      if (act.dotted.size() <= 2)
        methods(site.module, *owner, member.empty() ? kConstructors : member);
    }
  }

  // False for a class attribute that is only a default, such as None.
  bool holds_things(const std::string& module, const Entity& field) {
    const Token& last = resolver_.code(module)[field.head_end - 1];
    return last.is("]") || last.is("}") || last.is(")");
  }

  void enter(const std::string& module, const Entity& function) {
    effect_.modules.insert(module);
    if (first_time(function, "")) pending_.push_back({module, &function});
  }

  // What stands between the class's brackets.
  std::vector<Meaning> bases_of(const std::string& module, const Entity& entity) {
    std::vector<Meaning> bases;
    for (const Names& dotted :
         bases_in(resolver_.code(module), {entity.first_token, entity.head_end})) {
      for (Meaning& meaning : resolver_.meanings(module, dotted))
        bases.push_back(std::move(meaning));
    }
    return bases;
  }

  // Enters those of the class and of its bases that have one of these names.
  void methods(const std::string& module, const Entity& entity, std::string_view names) {
    if (!first_time(entity, names)) return;
    for (const std::string_view name : split(names, " ")) {
      for (const Entity* member : resolver_.outline(module).definitions_of(name)) {
        if (member->role == Role::Function && !member->owners.empty() &&
            member->owners.back() == entity.name())
          enter(module, *member);
      }
    }
    for (const Meaning& base : bases_of(module, entity)) {
      if (base.kind == Meaning::Kind::Own && base.entity->role == Role::Class)
        methods(base.module, *base.entity, names);
    }
  }

  // A base sees each class that derives from it, and so does a metaclass.
  void subclass(const std::string& module, const Entity& entity) {
    if (!first_time(entity, "(subclass)")) return;
    for (const Meaning& base : bases_of(module, entity)) {
      if (base.kind != Meaning::Kind::Own || base.entity->role != Role::Class) {
        if (base.kind == Meaning::Kind::Foreign && !is_listed(base.module, pure_))
          unknown("derives from", base.module);
        call({module}, base, {Act::Kind::Call, {entity.name(), "__init_subclass__"}});
        continue;
      }
      methods(base.module, *base.entity,
              base.entity->is_metaclass() ? "__new__ __init__ __prepare__" : "__init_subclass__");
      subclass(base.module, *base.entity);
    }
  }

  Resolver& resolver_;
  const Strings& pure_;
  Effect effect_;
  std::vector<Site> pending_;
  std::vector<std::pair<Site, Names>> named_;
  std::string loose_;  // a parameter or a local that is changed
  bool shares_logger_ = false;
  std::set<std::pair<const Entity*, std::string_view>> seen_;
};

}  // namespace

bool is_listed(std::string_view dotted, const Strings& pure) {
  return any(pure, [&](const std::string& name) {
    return dotted.starts_with(name) && (dotted.size() == name.size() || dotted[name.size()] == '.');
  });
}

Effect effect_of(Resolver& resolver, const Strings& pure, const std::string& module,
                 const Entity& entity) {
  return EffectFinder(resolver, pure).run(module, entity);
}

}  // namespace whittle::lang::python
