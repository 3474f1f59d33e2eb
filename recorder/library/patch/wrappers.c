#include "library/patch/wrappers.h"

#include <string.h>

#include "format.h"
#include "library/log/scopes.h"

#define PARAMETERS                                                                          \
  Word a0, Word a1, Word a2, Word a3, Word a4, Word a5, Word a6, Word a7, Word a8, Word a9, \
      Word a10, Word a11, Word a12, Word a13, Word a14, Word a15, Word a16, Word a17
typedef Word (*Function)(PARAMETERS);

// Applies F to the octal numbers 0000 to 0777.
// clang-format off
#define EIGHT(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7)
#define SIXTY_FOUR(F, n) EIGHT(F, n##0) EIGHT(F, n##1) EIGHT(F, n##2) EIGHT(F, n##3) \
                         EIGHT(F, n##4) EIGHT(F, n##5) EIGHT(F, n##6) EIGHT(F, n##7)
#define EACH_SITE(F) SIXTY_FOUR(F, 00) SIXTY_FOUR(F, 01) SIXTY_FOUR(F, 02) SIXTY_FOUR(F, 03) \
                     SIXTY_FOUR(F, 04) SIXTY_FOUR(F, 05) SIXTY_FOUR(F, 06) SIXTY_FOUR(F, 07)
// clang-format on

enum { kSites = 01000 };
static struct Site g_sites[kSites];
static size_t g_site_count;

#define DEFINE_WRAPPER(n)                                                      \
  static Word wrapper_##n(PARAMETERS) {                                        \
    Word arguments[kArguments] = {a0, a1,  a2,  a3,  a4,  a5,  a6,  a7,  a8,   \
                                  a9, a10, a11, a12, a13, a14, a15, a16, a17}; \
    return g_sites[n].hook->handler(&g_sites[n], arguments);                   \
  }
EACH_SITE(DEFINE_WRAPPER)

#define NAME_WRAPPER(n) wrapper_##n,
static const Function g_wrappers[kSites] = {EACH_SITE(NAME_WRAPPER)};

Word call_real(const struct Site* site, const Word* a) {
  return ((Function)site->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                                a[11], a[12], a[13], a[14], a[15], a[16], a[17]);
}

void* wrap(const struct Hook* hook, void* real, struct link_map* owner) {
  const size_t count = __atomic_load_n(&g_site_count, __ATOMIC_ACQUIRE);
  for (size_t i = 0; i < count && i < kSites; ++i) {
    const bool same = __atomic_load_n(&g_sites[i].real, __ATOMIC_ACQUIRE) == real &&
                      g_sites[i].hook == hook && g_sites[i].owner == owner;
    if (same || (void*)g_wrappers[i] == real) return (void*)g_wrappers[i];
  }
  const size_t index = __atomic_fetch_add(&g_site_count, 1, __ATOMIC_ACQ_REL);
  if (index >= kSites) {
    log_record(kRecordProblem, NULL, "a process has more entry points than can be wrapped");
    return real;
  }
  g_sites[index].hook = hook;
  g_sites[index].owner = owner;
  __atomic_store_n(&g_sites[index].real, real, __ATOMIC_RELEASE);
  return (void*)g_wrappers[index];
}

const struct Hook* find_hook(const struct Hook* table, const char* name) {
  for (; table->name != NULL; ++table) {
    if (table->name[0] == name[0] && table->name[1] == name[1] && strcmp(table->name, name) == 0)
      return table;
  }
  return NULL;
}
