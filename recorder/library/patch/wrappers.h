// Wrappers that send a call to a handler in place of the real function. Hundreds of functions are
// hooked, some in several libraries at once, and a handler must know which real one was meant.
//
// So there is a fixed stock of wrappers, each tied to one Site. wrap({"stat", on_look}, real) takes
// the next, say number 7. A call of it runs on_look(site 7, arguments), which ends with
// call_real(). No hooked function takes a floating-point argument or more than kArguments words, so
// one shape of wrapper serves them all.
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
