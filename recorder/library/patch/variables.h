// The variables of the watched binaries, and which of them a function refers to.
//
// Code reaches a variable by an offset from itself, so `mov 0x2f10(%rip), %eax` names one. Each
// place in a function that could be such an operand is tried, which needs no decoder and can only
// find too many. A constant that points to a variable stands for it, as a slot of the GOT does.
#pragma once

#include "library/patch/symbol_table.h"

struct Span;
struct WhittleCase;

struct Variable {
  uintptr_t start;
  size_t size;
  uint64_t family;  // the same for a function's static and its guard
  uint64_t name;    // a hash, which another build gives it too
  uintptr_t offset_in_thread;
  bool of_thread;
  bool constant;
  bool made_from_nothing;  // it is a static of a function that has no parameter, nor `this`
  bool of_one_case;        // it is a static of a test's own body
  uint64_t seen;           // by the search of this number

  // For snapshots.c.
  struct Span* spans;
  uint32_t span_count;
  uint32_t span_room;
  bool opaque;
  bool provisional;

  // For runners/cases.c.
  bool reached;
  bool reached_by_all;
  bool left_by_case;
  bool changed_by_case;  // other than by making it
  bool being_made;
  uint64_t writer;  // a scope
  struct WhittleCase*
      wrote_unseen;  // it changed the object, and referred to no variable that has it
  struct WhittleCase* written_between[2];
};

struct Variables {
  struct link_map* object;  // null once it is closed
  struct Variable* all;     // by address, the threads' first
  size_t count;
  uintptr_t start;  // of its writable segments
  uintptr_t end;
};

enum { kMostBinaries = 256 };
extern struct Variables g_variables[kMostBinaries];
extern size_t g_binary_count;

#define FOR_EACH_VARIABLE(name)                                                                 \
  for (struct Variables* binary = g_variables; binary < g_variables + g_binary_count; ++binary) \
    for (struct Variable* name = binary->all; name < binary->all + binary->count; ++name)

// False if there is no room.
bool add_variables(struct link_map* object, const struct MappedElf* elf,
                   const struct SymbolTable* table);
void remove_variables(struct link_map* object);
// Gives the threads' variables the addresses that they have in this one, or 0.
void locate_thread_variables(void);
struct Variable* variable_at(uintptr_t address);
uint64_t new_search(void);
// Calls `found` once for each variable that the code may refer to.
void find_references(const unsigned char* code, size_t size, uintptr_t address, uint64_t search,
                     void (*found)(struct Variable*));
// A hash of the variables' own bytes.
uint64_t state_of_variables(void);
