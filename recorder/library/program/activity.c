#include "library/program/activity.h"

#include <pthread.h>

#include "library/base/table.h"

struct Thread {
  uintptr_t id;
  uintptr_t activity;
  char next_open;  // a kind of record, or 0
};

static struct Table g_threads = {NULL, sizeof(struct Thread), 1 << 12};
static bool g_python_waiting;
static bool g_collecting;

static struct Thread* this_thread(bool create) {
  return table_row(&g_threads, (uintptr_t)pthread_self(), create);
}

void set_activity(uintptr_t bits) {
  struct Thread* thread = this_thread(true);
  if (thread != NULL) thread->activity = bits;
}

bool doing(uintptr_t bits) {
  const struct Thread* thread = this_thread(false);
  return thread != NULL && (thread->activity & bits) != 0;
}

void set_next_open(char kind) {
  struct Thread* thread = this_thread(true);
  if (thread != NULL) thread->next_open = kind;
}

char take_next_open(void) {
  struct Thread* thread = this_thread(false);
  if (thread == NULL) return 0;
  const char kind = thread->next_open;
  thread->next_open = 0;
  return kind;
}

void set_collecting(bool collecting) { g_collecting = collecting; }
bool is_collecting(void) { return g_collecting; }

void set_python_waiting(bool waiting) { g_python_waiting = waiting; }
bool is_python_waiting(void) { return g_python_waiting; }
