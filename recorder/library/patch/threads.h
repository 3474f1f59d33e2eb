// Says when jumps may be written over code, which another thread could be in the middle of.
//
// A GPU's runtime keeps a thread that sleeps in the driver, and never enters a watched function. It
// is no obstacle. One that has entered such a function is, for as long as it lives.
#pragma once

#include <stdbool.h>
#include <stdint.h>

extern uintptr_t g_main_thread;

static inline __attribute__((always_inline)) uintptr_t this_thread(void) {
  uintptr_t self = 0;
#if defined(__x86_64__)
  __asm__("mov %%fs:0, %0" : "=r"(self));
#endif
  return self;
}

// The thread that runs the tests.
static inline bool is_main_thread(void) { return this_thread() == g_main_thread; }

// This thread has entered a watched function.
void note_worker(void);
bool other_threads_are_idle(void);
