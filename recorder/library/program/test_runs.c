#include "library/program/test_runs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "format.h"
#include "library/base/environment.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/program/streams.h"

static int g_process;  // which a fork keeps
static int g_parent;
static bool g_started_by_test;
static bool g_supervised;
static bool g_is_ctest;
static size_t g_ctest_tests;

void test_runs_start(int argc, char** argv, char** environment, bool supervised) {
  g_process = getpid();
  g_parent = getppid();
  g_started_by_test = in_test_scope() || value_in(environment, "PYTEST_CURRENT_TEST=") != NULL;
  g_supervised = supervised;
  g_is_ctest = argc > 0 && strcmp(name_of(argv[0]), "ctest") == 0;
}

static void note_outcome(bool skipped) {
  static bool noted[2];
  if (g_started_by_test || noted[skipped]) return;
  noted[skipped] = true;
  // A worker may be dealt only the tests that skip.
  log_for_process(kRecordRun, job_variable("PYTEST_XDIST_WORKER=") != NULL ? g_parent : g_process,
                  skipped ? kWordTestSkipped : kWordTestRan);
}

void note_test_run(char kind, const char* first, const char* text) {
  if (kind == kRecordRunner && strcmp(first, kWordStarted) == 0)
    log_for_process(kRecordRun, g_process, kWordStarted);
  if (kind == kRecordTrait && strcmp(text, kWordTestRan) == 0) note_outcome(false);
  if (kind == kRecordTrait && strcmp(text, kWordTestSkipped) == 0) note_outcome(true);
  if (kind == kRecordTest && strstr(first, kWordUnreached) == NULL)
    note_outcome(strstr(first, kWordSkipped) != NULL);
}

static size_t lines_in(const char* path) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  size_t lines = 0;
  char bytes[1024];
  for (ssize_t size = 0; fd >= 0 && (size = read(fd, bytes, sizeof bytes)) > 0;) {
    while (size-- > 0) lines += bytes[size] == '\n' ? 1 : 0;
  }
  if (fd >= 0) close(fd);
  return lines;
}

// It adds to this file after each test.
void ctest_opens(const char* path) {
  if (g_is_ctest && path != NULL && ends_with(path, "/CTestCheckpoint.txt")) ++g_ctest_tests;
}

bool ctest_renames(const char* from, const char* to) {
  if (!g_is_ctest || from == NULL || to == NULL) return false;
  if (!g_supervised && ends_with(to, "/LastTestsDisabled.log") && lines_in(from) >= g_ctest_tests)
    note_outcome(true);
  return g_log->per_test != 0 && !ends_with(to, "/CTestCostData.txt");
}
