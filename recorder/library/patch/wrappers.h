// Wrappers that send a call to a handler in place of the real function. No hooked function takes a
// floating-point argument or more than kArguments words, so one shape of wrapper serves them all.
#pragma once

#include <link.h>
#include <stdint.h>

enum { kArguments = 18 };
typedef uintptr_t Word;
struct Site;
typedef Word (*Handler)(const struct Site* site, Word* arguments);
struct Hook {
  const char* name;
  Handler handler;
  int a;  // for the handler: most often, which arguments it should look at
  int b;
};
struct Site {
  const struct Hook* hook;
  void* real;
  struct link_map* owner;
};
Word call_real(const struct Site* site, const Word* arguments);
// A function that runs the hook in place of `real`.
void* wrap(const struct Hook* hook, void* real, struct link_map* owner);
const struct Hook* find_hook(const struct Hook* table, const char* name);
