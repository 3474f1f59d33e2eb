// Makes up a table of symbols for a stripped binary, from what the unwinder needs.
//
// `cmake --install --strip` takes the name from add(), but its entry in .eh_frame still says that a
// function lies at 0x1100. So it is watched as `@1100`, and `collect` finds its name in the map of
// the build. Nothing tells the variables apart, so each section of them is one.
//
// The unlikely paths of a function have such an entry too, and are jumped into anywhere. So a place
// is patched only if something calls it or takes its address, or if it sets up a frame.
#pragma once

#include "library/patch/symbol_table.h"

// `table` is as a failed read_symbol_table() left it. What is added stays for good.
bool infer_symbol_table(const struct MappedElf* elf, struct SymbolTable* table);
// False for an inferred symbol whose first bytes must stay as they are.
bool may_patch(const struct SymbolTable* table, const ElfW(Sym) * symbol);
