#include "build/fingerprint/start_up.h"

#include <elf.h>

#include "build/fingerprint/catch2.h"
#include "build/fingerprint/data.h"
#include "evidence/kernel_name.h"

namespace whittle::fingerprint {
namespace {

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return any(starts, [&](std::string_view start) { return name.starts_with(start); });
}

bool is_googletests(std::string_view name) {
  return starts_with_any(
      name, {"_ZN7testing8internal", "_ZNK7testing8internal", "_ZTVN7testing8internal",
             "_ZTIN7testing8internal", "_ZN7testing8UnitTest11GetInstanceEv",
             "_ZN7testing8UnitTest27parameterized_test_registryEv", "_ZN7testing7Message",
             "_ZN7testing4Test"});
}

// The system's functions that change only what they are given, or print.
bool only_constructs(std::string_view name) {
  return starts_with_any(
             name, {"_ZNSt7__cxx1112basic_string", "_ZNKSt7__cxx1112basic_string", "_ZNSaI", "_Znw",
                    "_Zna", "_Zdl", "_Zda", "_ZNSt8ios_base4Init", "_ZSt16__ostream_insert",
                    "_ZNSols", "_ZStls", "_ZNSt9basic_iosIcSt11char_traitsIcEE5clear",
                    "_ZSt18_Rb_tree_", "_ZSt29_Rb_tree_", "_ZSt9terminate", "__cxa_"}) ||
         (name.starts_with("_ZSt") && contains(name, "__throw_")) ||
         is_one_of(name,
                   "strlen strcmp memcpy memmove memset memcmp _Unwind_Resume __stack_chk_fail "
                   "__dynamic_cast");
}

bool is_part_of_registering(std::string_view variable) {
  return variable.ends_with("10test_info_E") || variable.ends_with("24gtest_registering_dummy_E") ||
         (contains(variable, "gtest_") && contains(variable, "_dummy_")) ||
         is_one_of(variable,
                   "__dso_handle _ZStL8__ioinit _ZSt4cerr __libc_single_threaded "
                   "_ZTVSt16_Sp_counted_baseILN9__gnu_cxx12_Lock_policyE2EE") ||
         (variable.starts_with("_ZTVSt") && contains(variable, "N7testing8internal")) ||
         is_googletests(variable);
}

bool starts_up(const LinkedBinary::Piece& piece) {
  return any(piece.names, evidence::is_initialiser);
}

// What a reference leads to, past the stubs and slots of dynamic linking.
struct Target {
  std::string_view name;
  const LinkedBinary::Piece* function = nullptr;
  const LinkedBinary::Piece* variable = nullptr;
  bool imported = false;
  bool unnamed_variable = false;
};

Target target_of(const LinkedBinary& image, uint64_t address) {
  address = image.slot_of_stub(address).value_or(address);
  const ElfFile::Section* section = image.section_at(address);
  if (const auto slot = image.pointers.find(address);
      section != nullptr && section->name.starts_with(".got") && slot != image.pointers.end()) {
    const std::string_view name = slot->second.symbol;
    if (!slot->second.value) return {.name = name.substr(0, name.find('@')), .imported = true};
    section = image.section_at(address = *slot->second.value);
  }
  Target target{.name = "", .function = LinkedBinary::piece_at(image.code, address)};
  const LinkedBinary::Piece* piece =
      target.function != nullptr ? target.function : LinkedBinary::piece_at(image.objects, address);
  if (piece != nullptr && !piece->names.empty())
    target.name = piece->names.front().substr(0, piece->names.front().find('@'));
  if (section != nullptr && (section->flags & SHF_WRITE) != 0) {
    target.variable = piece;
    target.unnamed_variable = piece == nullptr && section->name != ".data";  // __dso_handle
  }
  return target;
}

// All that one initialiser does, with what it calls.
struct Effects {
  std::set<size_t> initialisers;
  std::set<uint64_t> variables;
  std::set<std::string_view> callbacks;
};

std::optional<Effects> effects_of(const LinkedBinary& image, const std::vector<Code>& code,
                                  const std::set<uint64_t>& with_named_cases, size_t first) {
  Effects effects;
  bool indirect = false;
  bool may_find_a_callee = false;
  std::set<size_t> seen{first};
  for (std::vector<size_t> pending{first}; !pending.empty();) {
    const size_t index = pending.back();
    pending.pop_back();
    if (!code[index].understood) return std::nullopt;
    const bool is_initialiser = starts_up(image.code[index]);
    if (is_initialiser) effects.initialisers.insert(index);
    indirect = indirect || code[index].goes_indirectly;
    for (const Reference& reference : code[index].references) {
      const Target target = target_of(image, reference.target);
      const bool harmless = is_part_of_registering(target.name) || only_constructs(target.name);
      if (harmless) continue;
      if (with_named_cases.contains(image.code[index].start) &&
          (registers_catch2_case(target.name) ||
           (reference.kind == Reference::Kind::Takes && target.function != nullptr &&
            contains(target.name, evidence::kNamedCase))))
        continue;
      // Which case this registers is in no function's name.
      if (target.name.starts_with("_ZN5Catch")) return std::nullopt;
      if (reference.kind == Reference::Kind::Goes) {
        if (target.function == nullptr) return std::nullopt;
        const auto callee = static_cast<size_t>(target.function - image.code.data());
        if (seen.insert(callee).second) pending.push_back(callee);
      } else if (target.function != nullptr) {
        effects.callbacks.insert(target.name);
      } else if (target.imported || target.unnamed_variable || target.name.starts_with("_ZTV") ||
                 (target.variable != nullptr && !is_initialiser)) {
        return std::nullopt;
      } else if (target.variable != nullptr) {
        effects.variables.insert(target.variable->start);
        may_find_a_callee = true;
      }
    }
  }
  return indirect && may_find_a_callee ? std::nullopt : std::optional(effects);
}

// The variables that code may reach without referring to them.
std::set<uint64_t> exposed_in(const LinkedBinary& image) {
  std::set<uint64_t> exposed;
  for (const auto& [place, pointer] : image.pointers) {
    const auto* variable = LinkedBinary::piece_at(image.objects, pointer.value.value_or(0));
    const ElfFile::Section* section = image.section_at(place);
    if (variable == nullptr || section == nullptr || section->name.starts_with(".got")) continue;
    exposed.insert(variable->start);
    // What is written through it lies elsewhere.
    if (const auto* holder = LinkedBinary::piece_at(image.objects, place))
      exposed.insert(holder->start);
  }
  for (const ElfFile::Symbol& symbol : image.symbols) {
    if (symbol.dynamic && symbol.defined) exposed.insert(symbol.value);
  }
  return exposed;
}

}  // namespace

StartUp::StartUp(const LinkedBinary& image, const std::vector<Code>& code,
                 const std::set<uint64_t>& with_named_cases)
    : image_(image), code_(code) {
  if (!image.uses_catch2 && !any(image.symbols, [](auto& symbol) {
        return symbol.name.starts_with("_ZN7testing8internal23MakeAndRegisterTestInfo");
      }))
    return;
  const std::set<uint64_t> exposed = exposed_in(image);
  for (size_t i = 0; i < code.size(); ++i) {
    const auto effects =
        starts_up(image.code[i]) ? effects_of(image, code, with_named_cases, i) : std::nullopt;
    if (!effects || any(effects->variables, [&](uint64_t at) { return exposed.contains(at); }))
      continue;
    understood.insert(image.code[i].start);
    callbacks_.insert(effects->callbacks.begin(), effects->callbacks.end());
    for (const uint64_t variable : effects->variables) {
      std::set<size_t>& makers = makers_[variable];
      if (!makers.empty() &&
          !any(effects->initialisers, [&](size_t one) { return makers.contains(one); }))
        shared_.insert(variable);
      makers.insert(effects->initialisers.begin(), effects->initialisers.end());
    }
  }
}

void StartUp::pass_on(std::vector<uint64_t>& hashes) const {
  if (understood.empty()) return;
  const auto sum_of = [&](const std::set<size_t>& makers) {
    uint64_t sum = 0;
    for (const size_t maker : makers) sum += hashes[maker];
    return sum;
  };
  // One initialiser may copy from a variable of another's.
  std::set<size_t> sharers;
  for (const uint64_t variable : shared_)
    sharers.insert(makers_.at(variable).begin(), makers_.at(variable).end());
  std::map<uint64_t, uint64_t> made;
  for (const auto& [variable, makers] : makers_)
    made[variable] =
        sum_of(any(makers, [&](size_t one) { return sharers.contains(one); }) ? sharers : makers);
  // Loading does not count them, so each stands for the coming, going and order of the others.
  uint64_t order = 0;
  for (const auto& [place, pointer] : image_.pointers) {
    const ElfFile::Section* section = image_.section_at(place);
    if (section != nullptr && section->type == SHT_INIT_ARRAY)
      order =
          hash_of(evidence::normal_kernel_name(image_.callee_at(pointer.value.value_or(0))), order);
  }
  uint64_t all = order;
  for (size_t i = 0; i < code_.size(); ++i)
    all += understood.contains(image_.code[i].start) ? hashes[i] : 0;
  for (size_t i = 0; i < code_.size(); ++i) {
    if (understood.contains(image_.code[i].start)) hashes[i] = combine(hashes[i], all);
    for (size_t n = 0; !made.empty() && n < code_[i].references.size(); ++n) {
      const auto* variable = target_of(image_, code_[i].references[n].target).variable;
      if (const auto found = made.find(variable != nullptr ? variable->start : 0);
          found != made.end())
        hashes[i] = combine(hashes[i], found->second);
    }
  }
}

uint64_t StartUp::rest(const std::vector<uint64_t>& hashes) const {
  uint64_t hash = 0;
  for (const std::string_view name : callbacks_)
    hash += hash_of(evidence::normal_kernel_name(name));
  for (size_t i = 0; i < code_.size(); ++i) {
    if (starts_up(image_.code[i]) && !understood.contains(image_.code[i].start)) hash += hashes[i];
  }
  return hash;
}

}  // namespace whittle::fingerprint
