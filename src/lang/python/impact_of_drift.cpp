// A recording speaks of the code as it was. So a change also counts for whoever ran code that has
// since come to mention it, as gains.h tells. That is followed on through new code only.
//
// `warm_up` is edited. Main has added `prepare`, which calls it, and has made `start` call
// `prepare`. No recording entered either, but `test_start` entered `start`, and so is touched.
#include <fmt/core.h>

#include "lang/python/impact.h"
#include "lang/python/loaders.h"

namespace whittle::lang::python {
namespace {

using evidence::Fact;

// A method's name that more code than this has gained says little about which class is meant.
constexpr size_t kRareName = 8;

}  // namespace

void Impact::visit(const Reader& reader, const std::string& clause) {
  if (reader.use <= Use::Kernel) {
    entered(reader.module, reader.name, clause);
  } else if (setting_.is_bound && !is_recorded(reader.module)) {
    could_load(std::string(reader.module));
  } else if (reader.use == Use::Alias && !reader.name.empty()) {
    push(reader.module, reader.name, Depth::Altered);
  } else {
    start_new_tests(reader.module);
    evaluates(reader, "", clause);
  }
}

void Impact::gained(const std::string& key, std::string_view what) {
  if (setting_.gains == nullptr || !gained_.emplace(key, trait_).second) return;
  const std::string clause = fmt::format(", which has come to use {}", what);
  for (const Reader& reader : setting_.gains->of(key)) {
    if (!done()) visit(reader, clause);
  }
  drain();
}

// A module's `import os` means nothing to another that has come to use its own `os`.
void Impact::gained(const PendingName& changed) {
  if (setting_.gains == nullptr) return;
  const std::string key = Gains::word_key(changed.name);
  const auto holders = holders_of(changed);
  if (!holders) return gained(key, chain());
  const std::string clause = ", which has come to use " + chain();
  for (const Reader& reader : setting_.gains->of(key)) {
    if (!done() && (reader.module == changed.module || holders->contains(reader.module) ||
                    !is_recorded(reader.module)))
      visit(reader, clause);
  }
}

// No recording has the tests that are new, and they run if their step does.
void Impact::start_new_tests(std::string_view module) {
  if (!is_test_file(module) && is_recorded(module)) return;
  Bitmap who = facts_.recordings_in(facts_.who(Fact::Imported, module));
  who |= setting_.gains->loaders(std::string(module));
  touch(Fact::Imported, module, "", who,
        [&] { return fmt::format("may run new code of {}, which uses {}", module, chain()); });
}

void Impact::follow_callers(std::string_view module, const std::string& function) {
  const Gains& gains = *setting_.gains;
  const std::string top = function.substr(0, function.find('.'));
  const std::string last = function.substr(function.rfind('.') + 1);
  const bool is_new = gains.is_new(module, function);
  if (is_new && is_test_file(module)) start_new_tests(module);
  if (setting_.is_bound) return could_run(std::string(module), function);
  if (is_new) {
    push(module, top, Depth::Altered);
    return drain();
  }
  if (top == last || last.starts_with("__")) return gained(Gains::word_key(top), top);
  const std::vector<Reader>& callers = gains.of(Gains::word_key(last));
  if (callers.size() <= kRareName) return gained(Gains::word_key(last), function);
  Bitmap have_object;
  for (const auto& member : facts_.names(Fact::EnteredPython, module)) {
    if (member.name.starts_with(top + ".")) have_object |= facts_.who(member);
  }
  for (const Reader& caller : callers) {
    touch(Fact::EnteredPython, caller.module, caller.name,
          have_object & facts_.who(Fact::EnteredPython, caller.module, caller.name), [&] {
            return fmt::format("entered {}, which has come to use {}", caller.name, function);
          });
  }
}

}  // namespace whittle::lang::python
