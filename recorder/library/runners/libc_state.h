// What one case can leave for the next inside libc or the processor, where no variable of the
// project's leads.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

// How one of libc's sequences of random numbers was used since these were last cleared.
struct Draws {
  bool moved;     // it was seeded or drawn from
  bool unseeded;  // the first use was a draw
};
enum { kSequences = 2 };  // rand()'s and drand48()'s
extern struct Draws g_draws[kSequences];

// For redirect_symbols(), on libc.
void* libc_state_hook(const char* name, void* real, struct link_map* object);
// A hash of the environment, the working folder, the locale, the mask of new files, and the modes
// of floating-point arithmetic.
uint64_t state_of_process(void);
