#include "lang/python/impact.h"

#include <fmt/core.h>

#include <utility>

#include "base/budget.h"
#include "base/path.h"
#include "lang/python/words.h"

namespace whittle::lang::python {
namespace {

using evidence::Fact;

constexpr size_t kMostNames = 5000;
constexpr size_t kLongestAccount = 600;

std::string top_name(const std::string& qualified) {
  return qualified.substr(0, qualified.find('.'));
}

}  // namespace

Impact::Impact(const Setting& setting, FileImpact& file, const Bitmap& collectors)
    : setting_(setting),
      facts_(setting.evidence.facts),
      index_(setting.index),
      file_(file),
      path_(file.change.path),
      importers_(facts_.who(Fact::Imported, path_)) {
  importers_ |= facts_.with_all_tests(collectors);
  if (setting.gains != nullptr) importers_ |= facts_.with_all_tests(setting.gains->loaders(path_));
  const evidence::Evidence& evidence = setting.evidence;
  for (size_t i = 0; i < evidence.recordings.size(); ++i) {
    if ((evidence.recordings[i].covers & evidence::kFiles) == 0) blind_.set(i);
  }
}

bool Impact::touch(Fact fact, std::string_view subject, std::string_view name, const Bitmap& who,
                   const std::function<std::string()>& detail, std::string_view widening) {
  Bitmap recordings = who & importers_;
  if (within_) recordings = recordings & *within_;
  recordings |= who & blind_;
  if (!recordings.any()) return false;
  if (!trait_.empty() && has_tests()) {
    const auto [slot, fresh] = with_trait_.try_emplace(trait_);
    if (fresh) {
      slot->second = facts_.recordings_in(importers_);
      slot->second |= blind_;
      slot->second |= facts_.who(Fact::Trait, trait_);
      // No trait is known of a process that a test starts.
      if (trait_ != kNoTest) slot->second |= facts_.who(Fact::RanImport, path_);
    }
    recordings = recordings & slot->second;
  }
  if (!recordings.subset_of(touched_)) {
    touched_ |= recordings;
    file_.touches.push_back({.fact = fact,
                             .subject = std::string(subject),
                             .name = std::string(name),
                             .detail = detail(),
                             .recordings = std::move(recordings),
                             .widening = widening});
  }
  return true;
}

void Impact::widen(std::string_view code, const std::string& why, const Bitmap& spared) {
  if (widened_) return;
  within_.reset();
  const RequireTrait nothing(*this, "");
  const Bitmap who = importers_ - facts_.with_all_tests(facts_.recordings_in(spared));
  if ((widened_ = !spared.any()) && file_.widened.code.empty()) file_.widened = {code, why};
  touch(
      Fact::Imported, path_, "", who, [&] { return "imported it, and " + why; }, code);
}

bool Impact::used(Fact fact, std::string_view subject, std::string_view name,
                  const std::function<std::string()>& detail, const PendingName* table) {
  if (!touch(fact, subject, name, facts_.who(fact, subject, name), detail)) return false;
  if (!has_tests() || trait_ == kNoTest) return true;
  for (const auto& use : facts_.names(Fact::UsedAtImport, evidence::use_of(fact, subject, name))) {
    if (done()) break;
    if (setting_.is_bound &&
        !setting_.options.import_has_drifted(evidence::parts_of(use.name).first))
      continue;
    if ((trait_.empty() || has_trait(use.name, trait_)) &&
        (table == nullptr || !wrote(use.name, *table)))
      run_again(use.name, detail());
  }
  drain();
  return true;
}

bool Impact::entered(std::string_view module, const std::string& name, const std::string& clause,
                     const PendingName* table) {
  const auto detail = [&] { return "entered " + name + clause; };
  const bool found = used(Fact::EnteredPython, module, name, detail, table);
  if (setting_.gains != nullptr && !done()) follow_callers(module, name);
  return found;
}

bool Impact::launched(std::string_view module, const std::string& name, const std::string& clause) {
  const std::string symbol = name.substr(name.rfind('.') + 1);
  const bool seen = touch(Fact::Launched, symbol, "", facts_.who(Fact::Launched, symbol),
                          [&] { return "launched " + symbol + clause; });
  tested_ = entered(module, name, clause) || seen || tested_;
  push({std::string(module), top_name(name), Depth::Kernel, seen});
  return seen;
}

bool Impact::function(const std::string& name) {
  cause_ = name;
  return entered(path_, name, "");
}

void Impact::users(Fact fact, const std::string& name, const std::string& detail) {
  cause_ = name;
  used(fact, path_, name, [&] { return detail; });
}

void Impact::unfiled_users(std::string_view word, const std::string& detail) {
  used(Fact::Named, evidence::name_digest(word), "", [&] { return detail; });
}

void Impact::finish() {
  for (const auto& [key, depth] : seen_) {
    const auto& [module, name, trait] = key;
    if (!trait.empty() || depth < Depth::Altered || !has_tests()) continue;
    // An installed copy lacks the folder that only holds the packages.
    file_.assumed.push_back(module + " " + name);
    if (module.starts_with("src/")) file_.assumed.push_back(module.substr(4) + " " + name);
  }
}

void Impact::kernel(const std::string& name, bool triton) {
  cause_ = name;
  tested_ = false;
  const bool again = seen_.contains({path_, top_name(name), trait_});
  launched(path_, name, "");
  drain();
  if (triton && !tested_ && !again && !(importers_.any() && done())) file_.untested.push_back(name);
}

std::vector<Reader> Impact::readers(const std::string& key) {
  if (setting_.is_bound) own_.emplace();
  if (!own_) {
    find_readers(
        path_, setting_.after.outline(path_).outline, true, [](const std::string&) { return true; },
        [&, &table = own_.emplace()](const std::string& found, Use use, std::string_view name) {
          table[found].push_back({path_, std::string(name), use});
        });
  }
  if (!index_().exists())
    widen(kNoNameIndex, "the evidence does not say which files use which names");
  std::vector<Reader> all = index_().readers(key);
  if (setting_.is_bound) index_().add_other_readers(key, all);
  Budget::spend(1000 + 300 * all.size());
  std::erase_if(all, [&](const Reader& reader) { return reader.module == path_; });
  if (const auto own = own_->find(key); own != own_->end())
    all.insert(all.begin(), own->second.begin(), own->second.end());
  return all;
}

void Impact::users_of(const std::string& key, const std::string& clause) {
  if (done()) return;
  for (const Reader& reader : readers(key)) {
    if (reader.use <= Use::Kernel) {
      entered(reader.module, reader.name, clause);
    } else {
      evaluates(reader, "", clause);
    }
  }
  drain();
}

void Impact::tunes(std::string_view name) {
  if (!has_tests() || done()) return;
  cause_ = name;
  for (const Reader& reader : readers(tuning_key(name)))
    launched(reader.module, reader.name, fmt::format(", which {} tunes", name));
  drain();
}

void Impact::push(PendingName changed) {
  changed.trait = has_tests() && !setting_.is_bound ? trait_ : "";
  changed.has_init =
      !setting_.is_bound &&
      (changed.has_init ||
       (has_tests() &&
        facts_.who(Fact::EnteredPython, changed.module, changed.name + ".__init__").any() &&
        !setting_.before.lineage(changed.module, changed.name).intercepts_calls));
  const std::string& cause = chain();
  const bool is_same = cause == changed.name || cause.starts_with(changed.name + ",");
  changed.chain = is_same ? cause : changed.name + ", and so " + cause;
  if (changed.chain.size() > kLongestAccount) {
    const size_t cut = changed.chain.find(", ", kLongestAccount / 2);
    changed.chain = changed.chain.substr(0, cut) + ", and at last " + cause_;
  }
  const auto [known, fresh] =
      seen_.try_emplace({changed.module, changed.name, changed.trait}, changed.depth);
  if (!fresh && known->second >= changed.depth) return;
  known->second = changed.depth;
  pending_.push_back(std::move(changed));
}

void Impact::push(std::string_view module, std::string_view name, Depth depth, bool written) {
  push({.module = std::string(module),
        .name = std::string(name),
        .depth = depth,
        .written = written});
}

void Impact::drain() {
  if (std::exchange(draining_, true)) return;
  const std::string outer = chain_;
  while (!pending_.empty() && !done()) {
    if (seen_.size() > kMostNames) {
      widen(kTooManyNames, cause_ + " reaches too many other names to follow");
      break;
    }
    if (is_too_far()) break;
    const PendingName changed = std::move(setting_.is_bound ? pending_.front() : pending_.back());
    setting_.is_bound ? pending_.pop_front() : pending_.pop_back();
    narrow_to_users_of(changed.module);
    const RequireTrait same(*this, changed.trait);
    chain_ = changed.chain;
    visit(changed);
    within_.reset();
  }
  chain_ = outer;
  draining_ = false;
  pending_.clear();
}

bool Impact::follow(std::string_view name, Depth depth, bool borrowed) {
  cause_ = name;
  const auto known = seen_.find({path_, cause_, has_tests() ? trait_ : ""});
  used_ = known != seen_.end() && known->second >= depth;
  push({.module = path_, .name = cause_, .depth = depth, .borrowed = borrowed});
  drain();
  if (depth >= Depth::Altered && reflected_.insert(trait_).second) {
    narrow_to_users_of(path_);
    users_of(attribute_key(kReflects), ", which may look up " + cause_);
    used(Fact::Named, evidence::kAnyName, "",
         [&] { return "ran code from outside the repository, which may use " + cause_; });
    within_.reset();
  }
  return used_ || done();
}

// The function `owner`, or any method of the class of that name.
bool Impact::any_member(Fact fact, std::string_view module, const std::string& owner,
                        std::string_view verb) {
  bool found = false;
  for (const auto& named : facts_.names(fact, module)) {
    const std::string_view name = named.name;
    if (name.ends_with(evidence::kOnlyKind) || !name.starts_with(owner) ||
        (name.size() > owner.size() && name[owner.size()] != '.'))
      continue;
    const auto detail = [&] {
      return fmt::format("{} {}{}", verb, name,
                         owner == cause_ ? "" : ", which depends on " + chain());
    };
    found = used(fact, module, name, detail) || found;
  }
  return found;
}

// A class's hook and metaclass, and a call of its __subclasses__, see only its own family.
void Impact::family(const std::string& module, std::string_view name) {
  const std::string any_family(kFindsSubclasses);
  const bool hooked = !index_().readers(attribute_key(any_family)).empty();
  if (!(hooked || facts_.who(Fact::Named, evidence::name_digest(any_family)).any()) ||
      !families_.emplace(module, name, trait_).second)
    return;
  const std::string clause = fmt::format(", which may find the subclass {}", name);
  Resolver& side = setting_.after.binds(module, name) ? setting_.after : setting_.before;
  for (const std::string& ancestor : side.lineage(module, name).names) {
    used(Fact::Named, evidence::name_digest(any_family + ancestor), "",
         [&] { return "listed the subclasses of " + ancestor + clause; });
    // What a hook keeps for tests is recorded.
    const RequireTrait steps_only(*this, kNoTest);
    users_of(attribute_key(any_family + ancestor), clause);
  }
}

void Impact::method_readers(std::string_view name) {
  if (!has_tests() || name.starts_with("__")) return;
  const std::string clause = fmt::format(", which takes {}", name);
  for (const Reader& reader : readers(attribute_key(name))) {
    if (reader.use == Use::Read) entered(reader.module, reader.name, clause);
    if (reader.use > Use::Kernel) evaluates(reader, name, clause);
  }
  drain();
}

void Impact::member_gone(std::string_view name) {
  for (const Reader& reader : readers(attribute_key(name))) {
    if (reader.use > Use::Kernel) evaluates(reader, name, fmt::format(", which reads {}", name));
  }
  drain();
}

void Impact::visit(const PendingName& changed) {
  if (changed.depth >= Depth::Altered) {
    used_ = any_member(Fact::EnteredPython, changed.module, changed.name, "entered") || used_;
    collected(changed);
    if (setting_.is_bound) could_find(changed);
    gained(changed);
    users_of(value_key(changed.module),
             fmt::format(", which hands on {}, and so {}", changed.module, chain()));
    used(Fact::Reflected, changed.module, "", [&] {
      return fmt::format("searched {} by reflection, and may find {}", changed.module, chain());
    });
    // Whatever the statement put it in, such as a registry, gives it out too.
    if (trait_ != kNoTest && !changed.written)
      follow_left(Fact::LeftAtImport, evidence::joined(changed.module, changed.name));
  }
  if (changed.depth != Depth::Kernel || !changed.launched) {
    const std::string digest = evidence::name_digest(changed.name);
    const auto unfiled = [&] { return "ran code that is in no file, and mentions " + chain(); };
    const auto sought = [&] { return fmt::format("looked in {} for {}", changed.module, chain()); };
    used_ = used(Fact::Named, digest, "", unfiled) || used_;
    used_ = used(Fact::LookedUp, changed.module, digest, sought) || used_;
  }
  Strings keys{global_key(changed.module, changed.name), from_key(changed.module, changed.name),
               from_key(changed.module, "*")};
  // Inside the class C, `__x` stands for `_C__x`.
  if (const size_t at = changed.name.find("__", 2);
      changed.name.starts_with('_') && at != std::string::npos)
    keys.push_back(global_key(changed.module, changed.name.substr(at)));
  if (const auto& spellings = spellings_of(changed.module)) {
    for (const std::string& owner : *spellings) keys.push_back(member_key(owner, changed.name));
  } else if (changed.borrowed && !setting_.before.binds(changed.module, changed.name)) {
    // What passed in the recording did not take a name that was not there yet.
    keys.push_back(member_key(stem_of(changed.module), changed.name));
  } else {
    keys.push_back(attribute_key(changed.name));
  }
  for (const std::string& key : keys) {
    const auto holders = key == attribute_key(changed.name) ? holders_of(changed) : std::nullopt;
    for (const Reader& reader : readers(key)) {
      if (done()) return;
      if (!holders || holders->contains(reader.module)) visit(changed, reader);
    }
  }
}

const std::optional<Strings>& Impact::spellings_of(const std::string& module) {
  const auto [slot, inserted] = spellings_.try_emplace(module);
  const auto hides_imports_by_name = [](const auto& recording) {
    return (recording.covers & (evidence::kPythonFunctions | evidence::kPythonStatements)) ==
           evidence::kPythonFunctions;
  };
  if (!inserted || facts_.who(Fact::Collected, module).any() ||
      any(setting_.evidence.recordings, hides_imports_by_name) ||
      facts_.who(Fact::LookedUp, module, evidence::name_digest(evidence::kByName)).any())
    return slot->second;
  Strings names{std::string(stem_of(module))};
  for (size_t i = 0; i < names.size(); ++i) {
    if (!readers(escape_key(names[i])).empty()) return slot->second;
    for (const Reader& alias : readers(alias_key(names[i]))) {
      if (!has(names, alias.name)) names.push_back(alias.name);
    }
  }
  names.emplace_back();
  return slot->second = std::move(names);
}

void Impact::visit(const PendingName& changed, const Reader& reader) {
  const std::string clause = ", which reads " + chain();
  const auto pass_on = [&](const std::string& name, Depth depth) {
    push({.module = std::string(reader.module),
          .name = name,
          .depth = depth,
          .launched = changed.launched,
          .has_init =
              changed.has_init && (reader.use == Use::Star ||
                                   (reader.use == Use::Alias && reader.name == changed.name)),
          .written = changed.written && reader.use != Use::Base});
  };
  const PendingName* table = changed.written ? &changed : nullptr;
  const bool only_docs = changed.depth == Depth::Docstring;
  used_ = used_ || (reader.use != Use::Alias && reader.use != Use::Star);
  if (reader.use > Use::Kernel && changed.depth == Depth::Rebound && !setting_.is_bound &&
      !setting_.before.binds(changed.module, changed.name))
    may_be_repaired(std::string(reader.module));
  // Whoever makes an object of the class enters its __init__, or else gets a TypeError.
  const bool makes = reader.use == Use::Call && changed.depth == Depth::Altered && trait_.empty() &&
                     !changed.written && has_tests() && changed.has_init;
  const RequireTrait refused(*this, makes ? evidence::kRaisedTypeError : trait_);
  switch (reader.use) {
    case Use::Read:
    case Use::Call:
    case Use::Launch:
      if (only_docs
              ? reader.use != Use::Call
              : changed.depth != Depth::Kernel || reader.use != Use::Launch || !changed.launched)
        entered(reader.module, reader.name, clause, only_stores(reader, changed) ? table : nullptr);
      return;
    case Use::Kernel:
      if (!only_docs) launched(reader.module, reader.name, clause);
      return;
    case Use::Star:
      return pass_on(changed.name, changed.depth);
    case Use::Alias:
      if (changed.depth < Depth::Gone) return pass_on(reader.name, changed.depth);
      break;
    case Use::Default:
      if (changed.depth < Depth::Gone)
        return pass_on(reader.name, only_docs ? changed.depth : Depth::Altered);
      break;
    case Use::Base:
      if (changed.depth == Depth::Altered) family(std::string(reader.module), reader.name);
      if (changed.depth <= Depth::Altered) return pass_on(reader.name, changed.depth);
      break;
    case Use::Annotation:
      if (changed.depth == Depth::Altered)
        any_member(Fact::SignatureRead, reader.module, reader.name, "examined the signature of");
      if (changed.depth <= Depth::Altered) return;
      if (changed.depth == Depth::Rebound && has_tests()) {
        // Only who reads the signature meets what its annotation is now.
        any_member(Fact::SignatureRead, reader.module, reader.name, "examined the signature of");
        const RequireTrait signature_reader(*this, evidence::kReadSignature);
        return evaluates(reader, changed.name, clause, table);
      }
      break;
    default:
      if (only_docs && reader.use != Use::Documented) return;
  }
  evaluates(reader, changed.name, clause, table);
}

}  // namespace whittle::lang::python
