// Catch2 runs each case by a call of Catch::RunContext::runTest(), which returns its counts. So
// that is wrapped, to read the outcome and to leave the case out. The program's own filters, shards
// and reporters then work as they always do.
#include <string.h>

#include "library/base/text.h"
#include "library/runners/cases.h"
#include "library/runners/runners.h"

// Of versions 2 and 3.
static const char* const kRun[] = {"_ZN5Catch10RunContext7runTestERKNS_8TestCaseE",
                                   "_ZN5Catch10RunContext7runTestERKNS_14TestCaseHandleE", NULL};
// Version 3.3 added a count of skips, and the function that throws one.
static const char* const kSkip[] = {"_ZN5Catch25throw_test_skip_exceptionEv", NULL};

// Where the counts of cases lie among the words of Catch::Totals. They come last.
struct Layout {
  size_t passed;
  size_t size;
};

static bool is_catch2(const char* path) { return program_defines(path, kRun) != NULL; }

static uintptr_t around_case(WrappedFunction real, size_t symbol, const uintptr_t* arguments) {
  static struct Layout layout;
  if (layout.size == 0)
    layout = symbol == 0                                        ? (struct Layout){4, 7}
             : program_defines("/proc/self/exe", kSkip) != NULL ? (struct Layout){4, 8}
                                                                : (struct Layout){3, 6};
  size_t* totals = (size_t*)arguments[0];
  // Its description starts with its name, a std::string. Version 3 passes a pointer to that.
  const char* const* name =
      symbol == 0 ? (const char* const*)arguments[2] : *(const char* const* const*)arguments[2];
  struct WhittleCase* test = find_case(whittle_add_word(0, *name));
  if (test != NULL && (test->flags & kCaseLeftOut) != 0) {
    // It passed in the recording, and a run in which nothing passed is an error.
    memset(totals, 0, layout.size * sizeof *totals);
    totals[layout.passed] = 1;
    test->flags |= kCaseStarted;
    return arguments[0];
  }
  const uintptr_t result = run_case(test, NULL, real, arguments);
  if (test != NULL)
    test->flags |= totals[layout.passed + 1] != 0                           ? kCaseFailed
                   : totals[layout.passed] + totals[layout.passed + 2] != 0 ? kCasePassed
                                                                            : 0;
  return result;
}

static bool start(char** argv, const char* run, uint64_t scope) {
  if (!cases_start(run, scope, argv)) return false;
  wrap_function(kRun, around_case);
  return true;
}

static bool is_plain_name(const char* word) {
  if (word[0] == '-' || word[0] == '\0') return false;
  for (; *word != '\0'; ++word) {
    if (strchr(",*[~", *word) != NULL) return false;
    if (*word == '\\' && word[1] != '\0') ++word;
  }
  return true;
}

// As catch_discover_tests starts it, for a case that it has found there.
static bool runs_one_case(char* const* argv) {
  if (count_of(argv) < 2 || !is_plain_name(argv[1])) return false;
  for (char* const* word = argv + 2; *word != NULL; ++word) {
    if (!is_one_of(*word, "--reporter* --out* --order* --rng-seed*") &&
        !is_one_of(word[-1], "--reporter --out --order --rng-seed"))
      return false;
  }
  return is_catch2("/proc/self/exe");
}

const struct RunnerHooks catch2_hooks = {is_catch2, start, NULL, runs_one_case};
