#include "library/runners/libc_state.h"

#include <limits.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format.h"
#include "library/base/environment.h"

struct Draws g_draws[kSequences];
static uint64_t g_mask;  // as it differs from the first that was replaced

// The job's functions, and not those of this library's own libc.
static struct {
  char* (*setlocale)(int, const char*);
  mode_t (*umask)(mode_t);
  void (*srand)(unsigned);
  void (*srandom)(unsigned);
  void (*srand48)(long);
  int (*rand)(void);
  long (*random)(void);
  long (*lrand48)(void);
  long (*mrand48)(void);
  double (*drand48)(void);
} g_real;

#define SEEDS(name, type, sequence)  \
  static void on_##name(type seed) { \
    g_draws[sequence].moved = true;  \
    g_real.name(seed);               \
  }
#define DRAWS(name, type, sequence)                                               \
  static type on_##name(void) {                                                   \
    if (!g_draws[sequence].moved) g_draws[sequence] = (struct Draws){true, true}; \
    return g_real.name();                                                         \
  }
SEEDS(srand, unsigned, 0)
SEEDS(srandom, unsigned, 0)
DRAWS(rand, int, 0)
DRAWS(random, long, 0)
SEEDS(srand48, long, 1)
DRAWS(lrand48, long, 1)
DRAWS(mrand48, long, 1)
DRAWS(drand48, double, 1)

// It can be read only by setting it, which another thread might notice.
static mode_t on_umask(mode_t mask) {
  const mode_t before = g_real.umask(mask);
  g_mask ^= (before ^ mask) & 0777U;
  return before;
}

void* libc_state_hook(const char* name, void* real, struct link_map* object) {
  (void)object;
#define HOOK(symbol, hook)                                   \
  if (g_real.symbol == NULL && strcmp(name, #symbol) == 0) { \
    *(void**)&g_real.symbol = real;                          \
    return (void*)(hook);                                    \
  }
  HOOK(setlocale, NULL)
  HOOK(umask, on_umask)
  HOOK(srand, on_srand)
  HOOK(srandom, on_srandom)
  HOOK(srand48, on_srand48)
  HOOK(rand, on_rand)
  HOOK(random, on_random)
  HOOK(lrand48, on_lrand48)
  HOOK(mrand48, on_mrand48)
  HOOK(drand48, on_drand48)
#undef HOOK
  return NULL;
}

// The rounding and the traps, without the flags that any inexact result sets.
static uint64_t modes_of_arithmetic(void) {
#ifdef __x86_64__
  uint16_t x87 = 0;
  __asm__ volatile("fnstcw %0" : "=m"(x87));
  return (uint64_t)(__builtin_ia32_stmxcsr() >> 6U) << 16U | x87;
#else
  return 0;  // cases are told apart only on x86-64
#endif
}

static uint64_t hash_of_text(const char* text) {
  return text != NULL ? whittle_checksum(text, strlen(text)) : 0;
}

uint64_t state_of_process(void) {
  char folder[PATH_MAX];
  uint64_t hash = hash_of_text(getcwd(folder, sizeof folder));
  for (char** entry = *g_environment; entry != NULL && *entry != NULL; ++entry)
    hash += hash_of_text(*entry);
  if (g_real.setlocale != NULL) hash += hash_of_text(g_real.setlocale(LC_ALL, NULL));
  return hash + (modes_of_arithmetic() << 9U | g_mask);
}
