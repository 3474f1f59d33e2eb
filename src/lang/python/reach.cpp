#include "lang/python/reach.h"

#include <fmt/core.h>

#include <utility>

#include "base/budget.h"
#include "base/path.h"
#include "lang/python/words.h"

namespace whittle::lang::python {
namespace {

using evidence::Fact;

constexpr size_t kMostNames = 5000;

std::string top_name(const std::string& qualified) {
  return qualified.substr(0, qualified.find('.'));
}

}  // namespace

Reach::Reach(const Setting& setting, FileImpact& file, const Bitmap& collectors)
    : setting_(setting),
      facts_(setting.evidence.facts),
      index_(setting.index),
      exhaustive_(setting.exhaustive),
      file_(file),
      path_(file.change.path),
      importers_(facts_.who(Fact::Imported, path_)) {
  importers_ |= facts_.with_all_tests(collectors);
  const evidence::Evidence& evidence = setting.evidence;
  for (size_t i = 0; i < evidence.recordings.size(); ++i) {
    if ((evidence.recordings[i].covers & evidence::kFiles) == 0) blind_.set(i);
  }
}

bool Reach::touch(Fact fact, std::string_view subject, std::string_view name, const Bitmap& who,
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
      // Those are the two ways to meet a signature without entering the function.
      if (trait_ == evidence::kRaisedTypeError)
        slot->second |= facts_.who(Fact::Trait, evidence::kReadSignature);
      // No trait is known of a process that a test starts.
      if (trait_ != kNoTest) slot->second |= facts_.who(Fact::RanImport, path_);
    }
    recordings = recordings & slot->second;
  }
  if (exhaustive_ || !recordings.subset_of(touched_)) {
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

void Reach::widen(std::string_view code, const std::string& why, const Bitmap& spared) {
  if (widened_) return;
  within_.reset();
  const Needing nothing(*this, "");
  const Bitmap who = importers_ - facts_.with_all_tests(facts_.recordings_in(spared));
  if ((widened_ = !spared.any()) && file_.widened.code.empty()) file_.widened = {code, why};
  touch(
      Fact::Imported, path_, "", who, [&] { return "imported it, and " + why; }, code);
}

bool Reach::entered(std::string_view module, const std::string& name, const std::string& clause) {
  Bitmap who = facts_.who(Fact::EnteredPython, module, name);
  if (!clause.empty() && writers_.contains({std::string(module), name})) {
    const Bitmap again = facts_.who(Fact::EnteredByTestToo, module, name);
    who = who - facts_.with_all_tests(facts_.recordings_in(again));
    who |= again;
  }
  return touch(Fact::EnteredPython, module, name, who, [&] { return "entered " + name + clause; });
}

bool Reach::launched(std::string_view module, const std::string& name, const std::string& clause) {
  const std::string symbol = name.substr(name.rfind('.') + 1);
  const bool seen = touch(Fact::Launched, symbol, "", facts_.who(Fact::Launched, symbol),
                          [&] { return "launched " + symbol + clause; });
  tested_ = entered(module, name, clause) || seen || tested_;
  push({std::string(module), top_name(name), Depth::Kernel, seen});
  return seen;
}

bool Reach::function(const std::string& name) { return entered(path_, name, ""); }

void Reach::examined(const std::string& name) {
  touch(Fact::SignatureRead, path_, name, facts_.who(Fact::SignatureRead, path_, name),
        [&] { return "examined the signature of " + name; });
}

void Reach::kernel(const std::string& name, bool triton) {
  cause_ = name;
  tested_ = false;
  const bool again = seen_.contains({path_, top_name(name), trait_});
  launched(path_, name, "");
  drain();
  if (triton && !tested_ && !again && !(importers_.any() && done())) file_.untested.push_back(name);
}

std::vector<Reader> Reach::readers(const std::string& key) {
  if (!own_) {
    find_readers(
        path_, setting_.after.outline(path_).outline, true, [](const std::string&) { return true; },
        [&, &table = own_.emplace()](const std::string& found, Use use, std::string_view name) {
          table[found].push_back({path_, std::string(name), use});
        });
  }
  if (!index_().exists()) widen(kNoNameIndex, "the evidence has no index of names");
  std::vector<Reader> all = index_().readers(key);
  Budget::spend(1000 + 300 * all.size());
  std::erase_if(all, [&](const Reader& reader) { return reader.module == path_; });
  if (const auto own = own_->find(key); own != own_->end())
    all.insert(all.begin(), own->second.begin(), own->second.end());
  return all;
}

void Reach::users_of(const std::string& key, const std::string& clause) {
  if (done()) return;
  for (const Reader& reader : readers(key)) {
    if (reader.use <= Use::Kernel) {
      entered(reader.module, reader.name, clause);
    } else {
      evaluates(reader, "", clause);
    }
  }
  if (!draining_) drain();
}

void Reach::tunes(std::string_view name) {
  if (!has_tests() || done()) return;
  cause_ = name;
  for (const Reader& reader : readers(tuning_key(name)))
    launched(reader.module, reader.name, fmt::format(", which {} tunes", name));
  drain();
}

void Reach::push(Lead lead) {
  lead.trait = has_tests() ? trait_ : "";
  const auto [known, fresh] = seen_.try_emplace({lead.module, lead.name, lead.trait}, lead.depth);
  if (!fresh && known->second >= lead.depth) return;
  known->second = lead.depth;
  pending_.push_back(std::move(lead));
}

void Reach::drain() {
  draining_ = true;
  while (!pending_.empty() && !done()) {
    if (seen_.size() > kMostNames) {
      widen(kTooManyNames, cause_ + " reaches too many other names to follow");
      break;
    }
    const Lead lead = std::move(pending_.back());
    pending_.pop_back();
    narrow_to_users_of(lead.module);
    const Needing same(*this, lead.trait);
    visit(lead);
    within_.reset();
  }
  draining_ = false;
  pending_.clear();
}

bool Reach::follow(std::string_view name, Depth depth, bool borrowed) {
  cause_ = name;
  const auto known = seen_.find({path_, cause_, has_tests() ? trait_ : ""});
  used_ = known != seen_.end() && known->second >= depth;
  push({path_, cause_, depth, false, borrowed});
  drain();
  if (depth >= Depth::Altered && reflected_.insert(trait_).second) {
    narrow_to_users_of(path_);
    users_of(attribute_key(kReflects), ", which may look up " + cause_);
    touch(Fact::Named, evidence::kAnyName, "", facts_.who(Fact::Named, evidence::kAnyName),
          [&] { return "ran code from outside the repository, which may use " + cause_; });
    within_.reset();
  }
  return used_ || done();
}

// The function `owner`, or any method of the class of that name.
bool Reach::any_member(Fact fact, std::string_view module, const std::string& owner,
                       std::string_view verb) {
  bool found = false;
  for (const auto& named : facts_.names(fact, module)) {
    const std::string_view name = named.name;
    if (!name.starts_with(owner) || (name.size() > owner.size() && name[owner.size()] != '.'))
      continue;
    const auto detail = [&] {
      return fmt::format("{} {}{}", verb, name,
                         owner == cause_ ? "" : ", which depends on " + cause_);
    };
    found = touch(fact, module, name, facts_.who(named), detail) || found;
  }
  return found;
}

void Reach::member_gone(std::string_view name) {
  for (const Reader& reader : readers(attribute_key(name))) {
    if (reader.use > Use::Kernel) evaluates(reader, name, fmt::format(", which reads {}", name));
  }
  drain();
}

void Reach::visit(const Lead& lead) {
  if (lead.depth >= Depth::Altered) {
    used_ = any_member(Fact::EnteredPython, lead.module, lead.name, "entered") || used_;
    collected(lead);
    users_of(value_key(lead.module),
             fmt::format(", which hands on {}, and so {}", lead.module, cause_));
    touch(Fact::Reflected, lead.module, "", facts_.who(Fact::Reflected, lead.module), [&] {
      return fmt::format("searched {} by reflection, and may find {}", lead.module, cause_);
    });
  }
  if (lead.depth != Depth::Kernel || !lead.launched) {
    used_ =
        touch(Fact::Named, lead.name, "", facts_.who(Fact::Named, evidence::name_digest(lead.name)),
              [&] { return "ran code that is in no file, and mentions " + lead.name; }) ||
        used_;
  }
  for (const std::string& key : {global_key(lead.module, lead.name), attribute_key(lead.name),
                                 from_key(lead.module, lead.name), from_key(lead.module, "*")}) {
    // What a module imports is seldom taken from it, and only by code that names the module.
    const bool by_holders = lead.borrowed && has_tests() && key == attribute_key(lead.name) &&
                            name_of(lead.module) != "__init__.py";
    const std::set<std::string_view> holders =
        by_holders ? holders_of(lead.module) : std::set<std::string_view>();
    for (const Reader& reader : readers(key)) {
      if (done()) return;
      if (by_holders && !holders.contains(reader.module)) continue;
      visit(lead, reader);
    }
  }
}

void Reach::visit(const Lead& lead, const Reader& reader) {
  const std::string clause = lead.name == cause_
                                 ? ", which reads " + cause_
                                 : fmt::format(", which reads {}, and so {}", lead.name, cause_);
  const auto pass_on = [&](const std::string& name, Depth depth) {
    push({std::string(reader.module), name, depth, lead.launched});
  };
  const bool only_docs = lead.depth == Depth::Docstring;
  used_ = used_ || (reader.use != Use::Alias && reader.use != Use::Star);
  switch (reader.use) {
    case Use::Read:
    case Use::Call:
    case Use::Launch:
      if (only_docs ? reader.use != Use::Call
                    : lead.depth != Depth::Kernel || reader.use != Use::Launch || !lead.launched)
        entered(reader.module, reader.name, clause);
      return;
    case Use::Kernel:
      if (!only_docs) launched(reader.module, reader.name, clause);
      return;
    case Use::Star:
      return pass_on(lead.name, lead.depth);
    case Use::Alias:
      if (lead.depth < Depth::Gone) return pass_on(reader.name, lead.depth);
      break;
    case Use::Default:
      if (lead.depth < Depth::Gone)
        return pass_on(reader.name, only_docs ? lead.depth : Depth::Altered);
      break;
    case Use::Base:
      if (lead.depth == Depth::Altered && subclassed_.insert(trait_).second)
        users_of(attribute_key(kFindsSubclasses), ", which may find the subclass " + reader.name);
      if (lead.depth <= Depth::Altered) return pass_on(reader.name, lead.depth);
      break;
    case Use::Annotation:
      if (lead.depth == Depth::Altered)
        any_member(Fact::SignatureRead, reader.module, reader.name, "examined the signature of");
      if (lead.depth <= Depth::Altered) return;
      break;
    default:
      if (only_docs && reader.use != Use::Documented) return;
  }
  evaluates(reader, lead.name, clause);
}

}  // namespace whittle::lang::python
