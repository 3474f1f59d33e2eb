#include "library/python/writers.h"

#include <pthread.h>
#include <string.h>

#include "format.h"
#include "library/log/scopes.h"

enum { kBits = 64, kMostWriters = 1024 };
// The writers beyond the others' number share it, and it stays open.
static const uint64_t kSharedBit = (uint64_t)1 << (kBits - 1);

static struct {
  struct WatchedCode* code;
  pthread_t thread;
} g_writers[kMostWriters];
static size_t g_writer_count;

static uint64_t bit_of(size_t index) { return index < kBits ? (uint64_t)1 << index : kSharedBit; }

// Visits the project's code on this thread's stack, innermost first, until `stop` is true.
static void search_stack(bool (*stop)(struct WatchedCode*, Object, void*), void* notes) {
  Object frame = g_python.PyEval_GetFrame();
  g_python.Py_IncRef(frame);
  while (frame != NULL) {
    Object code = g_python.PyFrame_GetCode(frame);
    struct WatchedCode* cell = watched_code(code);
    g_python.Py_DecRef(code);
    const bool found = cell != NULL && (cell->flags & kCodeIsOwn) != 0 && stop(cell, frame, notes);
    Object outer = found ? NULL : g_python.PyFrame_GetBack(frame);
    g_python.Py_DecRef(frame);
    frame = outer;
  }
}

struct Search {
  const struct Entry* entry;
  Object text_type;
  struct Writer found;
  struct WatchedCode* inner;  // of the frame that was visited last
};

static int is_same(Object part, void* sought) { return part == sought; }
static bool holds(Object whole, Object part) { return for_each_part(whole, is_same, part) != 0; }

// A cached object often holds its key, a name or its maker, which say nothing of who made it.
static bool comes_from(const struct Search* search, Object name, Object argument) {
  const struct Entry* entry = search->entry;
  if (argument == entry->value) return true;
  return argument != entry->key && argument != g_python.none &&
         type_of(argument) != search->text_type && strcmp(text_of(name), "self") != 0 &&
         strcmp(text_of(name), "cls") != 0 && !holds(entry->key, argument) &&
         holds(entry->value, argument);
}

// True if it was not given what is stored, and returns something or only sets the variable.
static bool makes_value(const struct WatchedCode* code, Object frame, const struct Search* search) {
  const bool returns = (code->flags & kCodeReturnsValue) != 0;
  if (search->entry->is_slot)
    return (code->flags & kCodeTakesData) == 0 && (returns || code == search->found.nearest);
  if (!returns) return false;
  Object names = g_python.PyCode_GetVarnames((Object)code->object);
  bool given = names == NULL;
  for (intptr_t i = 0; !given && i < (intptr_t)(code->flags / kCodeParameter); ++i) {
    Object name = g_python.PyTuple_GetItem(names, i);
    Object argument = g_python.PyFrame_GetVar(frame, name);
    given = argument == NULL || comes_from(search, name, argument);
    g_python.Py_DecRef(argument);
  }
  g_python.Py_DecRef(names);
  return !given;
}

static bool mentions(const struct WatchedCode* code, Object word) {
  Object names = g_python.PyObject_GetAttrString((Object)code->object, "co_names");
  const bool found = names != NULL && g_python.PySequence_Contains(names, word) == 1;
  g_python.Py_DecRef(names);
  return found;
}

// The innermost function that makes the value; or one further out that looks in the table first.
static bool weigh_frame(struct WatchedCode* code, Object frame, void* notes) {
  struct Search* search = notes;
  struct Writer* found = &search->found;
  if (found->nearest == NULL) found->nearest = code;
  if ((code->flags & kCodeIsFunction) == 0) return true;  // an import's statement starts here
  if ((code->flags & kCodeIsHook) != 0 && found->owner == NULL) found->owner = code;
  if (!search->entry->fills) return false;
  const bool names_it = code != found->nearest && mentions(code, search->entry->word);
  if (names_it && found->owner != NULL && search->inner == found->owner) found->guard = code;
  // `if not TABLE: fill_table()`
  const bool sets_up = names_it && (code->flags & kCodeReturnsValue) == 0 && found->owner == NULL &&
                       (code->flags & kCodeIsTest) == 0;
  if (sets_up || ((found->owner == NULL || names_it) && makes_value(code, frame, search)))
    found->owner = code;
  search->inner = code;
  return false;
}

struct Writer find_writer(const struct Entry* entry, Object text_type) {
  struct Search search = {entry, text_type, {NULL, NULL, NULL}, NULL};
  Object pending = g_python.PyErr_GetRaisedException();
  search_stack(weigh_frame, &search);
  g_python.PyErr_SetRaisedException(pending);
  return search.found;
}

static bool strike_off(struct WatchedCode* code, Object frame, void* notes) {
  (void)frame;
  uint64_t* ended = notes;
  for (size_t i = 0; i < g_writer_count && i < kBits; ++i) {
    if (g_writers[i].code == code) *ended &= ~bit_of(i);
  }
  return *ended == 0;
}

// `late`: the function is running already, and what it used so far has no bit yet.
static uint64_t give_bit(struct WatchedCode* code, bool late) {
  size_t index = 0;
  while (index < g_writer_count && g_writers[index].code != code) ++index;
  const uint64_t bit = bit_of(index);
  if (index == g_writer_count && late) mark_since_first(code->slot, bit);
  if (index == g_writer_count && index < kMostWriters) g_writers[g_writer_count++].code = code;
  if (index < kMostWriters) g_writers[index].thread = pthread_self();
  code->flags |= kCodeIsWriter;
  g_open_writers |= bit;
  return bit;
}

uint64_t open_writer(struct WatchedCode* code) { return give_bit(code, true); }

// Returns are not watched. So before a function gets a bit, the stack must show that writer.
void writers_entering(struct WatchedCode* code) {
  if (!is_runner()) return;
  uint64_t ended = g_open_writers & ~code->slot->writers & ~kSharedBit;
  for (size_t i = 0; ended != 0 && i < g_writer_count && i < kBits; ++i) {
    if (g_writers[i].thread != pthread_self()) ended &= ~bit_of(i);
  }
  if (ended != 0) search_stack(strike_off, &ended);
  g_open_writers &= ~ended;
  if ((code->flags & kCodeIsWriter) != 0) give_bit(code, false);
}

void writers_forget(void) { g_writer_count = 0; }

Object writers_list(Object self, Object arguments) {
  (void)self;
  (void)arguments;
  Object all = g_python.PyList_New(0);
  for (size_t i = 0; all != NULL && i < g_writer_count; ++i)
    append_new(all, g_python.Py_BuildValue("(OK)", g_writers[i].code->object, bit_of(i)));
  return all;
}
