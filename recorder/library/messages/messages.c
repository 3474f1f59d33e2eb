#include "library/messages/messages.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/program/activity.h"
#include "library/program/paths.h"
#include "library/program/test_runs.h"
#include "library/python/bridge.h"

static void take_record(const char* message) {
  const int for_all_tests = *message == kCommandForAllTests ? kForAllTests : 0;
  char kind = *(message += for_all_tests != 0 ? 1 : 0);
  if (kind == '\0') return;
  const char* text = message + 1;
  char first[1024] = "";
  if (whittle_has_two_parts(kind)) {
    const size_t length = strcspn(text, "\t");
    if (text[length] == '\0') return;
    memcpy(first, text, length < sizeof first ? length : sizeof first - 1);
    text += length + 1;
  }
  note_test_run(kind, first, text);
  // A runner's imports serve all its tests, but for those that it sends as its own.
  if (kind == kRecordImported && is_runner()) kind = kRecordImportedByRunner;
  if (kind == kCommandOwnImport) kind = kRecordImported;
  const char* head = whittle_has_two_parts(kind) ? first : NULL;
  if (whittle_has_form(kind, kFormPath)) {
    note_named((char)(kind | for_all_tests), head, AT_FDCWD, text);
  } else {
    log_record((char)(kind | for_all_tests), head, text);
  }
}

int take_message(const char* message) {
  switch (message[0]) {
    case kCommandNumberRunner:
      return (int)__atomic_add_fetch(&g_log->counters[1], 1, __ATOMIC_RELAXED);
    case kCommandSetScope:
      set_scope(strtoull(message + 1, NULL, 10));
      break;
    case kCommandSetActivity:
      set_activity((uintptr_t)(message[1] - '0'));
      break;
    case kCommandNextOpenIs:
      set_next_open(message[1]);
      break;
    case kCommandPythonStarted:
      set_python_waiting(false);
      break;
    case kCommandInstallFunctions:
      python_install_functions();
      break;
    case kCommandBeginCollecting:
    case kCommandEndCollecting:
      set_collecting(message[0] == kCommandBeginCollecting);
      break;
    default:
      take_record(message);
  }
  return 0;
}
