// GoogleTest runs each test by a call of testing::TestInfo::Run(), so that is wrapped.
#include <string.h>

#include "library/base/text.h"
#include "library/runners/cases.h"
#include "library/runners/runners.h"

static const char* const kRun[] = {"_ZN7testing8TestInfo3RunEv", NULL};

static bool is_googletest(const char* path) { return program_defines(path, kRun) != NULL; }

// It is called for the cases that a filter leaves out too, and then returns at once.
static uintptr_t around_case(WrappedFunction real, size_t symbol, const uintptr_t* arguments) {
  (void)symbol;
  const char* const* names = (const char* const*)arguments[0];  // two std::string, of four words
  struct WhittleCase* test = find_case(whittle_add_word(whittle_add_word(0, names[0]), names[4]));
  enum { kFactory = 17 };  // the word that points to it. It holds the result of GetParam()
  return run_case(test != NULL && (test->flags & kCaseLeftOut) == 0 ? test : NULL, names[kFactory],
                  real, arguments);
}

static bool start(char** argv, const char* run, uint64_t scope) {
  if (!cases_start(run, scope, argv)) return false;
  wrap_function(kRun, around_case);
  return true;
}

// As CMake's gtest_discover_tests starts it, for a case that it has found there.
static bool runs_one_case(char* const* argv) {
  return count_of(argv) >= 3 && starts_with(argv[1], "--gtest_filter=") &&
         strpbrk(argv[1] + 2, "*?:-") == NULL &&
         strcmp(argv[2], "--gtest_also_run_disabled_tests") == 0 &&
         value_in(argv + 2, "--gtest_filter") == NULL;
}

const struct RunnerHooks googletest_hooks = {is_googletest, start, NULL, runs_one_case};
