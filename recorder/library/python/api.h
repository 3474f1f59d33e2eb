// The part of CPython's C API that the library calls. It is looked up in the running interpreter,
// so one build serves every version. Only frames.c knows a layout, for 3.10 and 3.11.
#pragma once

#include <link.h>
#include <stddef.h>
#include <stdint.h>

typedef struct PythonObject* Object;
typedef Object (*Evaluator)(void* thread, void* frame, int throwing);
typedef int (*DictWatcher)(int event, Object dict, Object key, Object value);

// clang-format off
#define WHITTLE_PYTHON_API(F)                                      \
  F(int, PyGILState_Ensure, (void))                                \
  F(void, PyGILState_Release, (int))                               \
  F(Object, PyCFunction_NewEx, (const void*, Object, Object))      \
  F(int, PySys_SetObject, (const char*, Object))                   \
  F(Object, PyDict_New, (void))                                    \
  F(int, PyDict_SetItemString, (Object, const char*, Object))      \
  F(Object, PyDict_GetItem, (Object, Object))                      \
  F(int, PyArg_ParseTuple, (Object, const char*, ...))             \
  F(Object, Py_BuildValue, (const char*, ...))                     \
  F(Object, PyObject_CallFunctionObjArgs, (Object, ...))           \
  F(Object, PyObject_Type, (Object))                               \
  F(int, PyType_IsSubtype, (Object, Object))                       \
  F(Object, PyTuple_GetItem, (Object, intptr_t))                   \
  F(const char*, PyUnicode_AsUTF8, (Object))                       \
  F(int, PyDict_Next, (Object, intptr_t*, Object*, Object*))       \
  F(intptr_t, PyObject_Hash, (Object))                             \
  F(intptr_t, PyObject_Size, (Object))                             \
  F(Object, PyObject_GetAttrString, (Object, const char*))         \
  F(int, PySequence_Contains, (Object, Object))                    \
  F(Object, PyList_New, (intptr_t))                                \
  F(intptr_t, PyList_Size, (Object))                               \
  F(Object, PyList_GetItem, (Object, intptr_t))                    \
  F(int, PyList_Append, (Object, Object))                          \
  F(intptr_t, PyDict_Size, (Object))                               \
  F(char*, PyByteArray_AsString, (Object))                         \
  F(intptr_t, PyByteArray_Size, (Object))                          \
  F(Object, PyEval_GetFrame, (void))                               \
  F(void*, PyType_GetSlot, (Object, int))                          \
  F(void, PyErr_Clear, (void))                                     \
  F(void, Py_IncRef, (Object))                                     \
  F(void, Py_DecRef, (Object))
#define WHITTLE_PYTHON_3_10_API(F)                                 \
  F(Object, PyFrame_GetBack, (Object))                             \
  F(Object, PyFrame_GetCode, (Object))                             \
  F(int, PyObject_IS_GC, (Object))
#define WHITTLE_PYTHON_BEFORE_3_12_API(F)                          \
  F(void*, PyThreadState_Get, (void))                              \
  F(void*, PyInterpreterState_Get, (void))                         \
  F(Evaluator, _PyInterpreterState_GetEvalFrameFunc, (void*))      \
  F(void, _PyInterpreterState_SetEvalFrameFunc, (void*, Evaluator))\
  F(Object, _PyEval_EvalFrameDefault, (void*, void*, int))         \
  F(intptr_t, _PyEval_RequestCodeExtraIndex, (void (*)(void*)))    \
  F(int, _PyCode_GetExtra, (Object, intptr_t, void**))             \
  F(int, _PyCode_SetExtra, (Object, intptr_t, void*))              \
  F(int, PyCode_Addr2Line, (Object, int))                          \
  F(int, PyFrame_GetLineNumber, (Object))                          \
  F(Object*, _PyObject_GetDictPtr, (Object))                       \
  F(int, _PyTrash_begin, (void*, Object))                          \
  F(void, _PyTrash_end, (void*))                                   \
  F(void, PyObject_GC_UnTrack, (Object))                           \
  F(Object, PyObject_VectorcallDict, (Object, Object const*, size_t, Object))\
  F(Object, PyCFunction_GetSelf, (Object))                         \
  F(Object, PyCell_Get, (Object))                                  \
  F(Object, PyLong_FromSize_t, (size_t))                           \
  F(char*, PyBytes_AsString, (Object))                             \
  F(intptr_t, PySequence_Index, (Object, Object))                  \
  F(Object, PyErr_Occurred, (void))                                \
  F(void, PyErr_Fetch, (Object*, Object*, Object*))                \
  F(void, PyErr_Restore, (Object, Object, Object))                 \
  F(size_t, PyThread_get_stacksize, (void))                        \
  F(int, Py_AddPendingCall, (int (*)(void*), void*))               \
  F(void*, PyMem_Calloc, (size_t, size_t))                         \
  F(void, PyMem_Free, (void*))
#define WHITTLE_PYTHON_3_12_API(F)                                 \
  F(int, PyDict_AddWatcher, (DictWatcher))                         \
  F(int, PyDict_Watch, (int, Object))                              \
  F(Object, PyException_GetArgs, (Object))                         \
  F(Object, PyFrame_GetVar, (Object, Object))                      \
  F(Object, PyCode_GetVarnames, (Object))                          \
  F(Object, PyErr_GetRaisedException, (void))                      \
  F(void, PyErr_SetRaisedException, (Object))
// clang-format on

struct Python {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define DECLARE(result, name, parameters) result(*name) parameters;
  WHITTLE_PYTHON_API(DECLARE)
  WHITTLE_PYTHON_3_10_API(DECLARE)
  WHITTLE_PYTHON_BEFORE_3_12_API(DECLARE)
  WHITTLE_PYTHON_3_12_API(DECLARE)
#undef DECLARE
  Object none;  // the library's functions return it uncounted; see bridge.c
  int minor;    // 10 or 11 for those versions, and otherwise 0
  Object tuple, list, builtin, method_of_type, slot_of_type;  // types, only for those
};
extern struct Python g_python;

static inline Object type_of(Object object) {
  Object type = g_python.PyObject_Type(object);
  g_python.Py_DecRef(type);
  return type;
}

// Calls `visit` for each object that `whole` holds, until that returns other than 0.
static inline int for_each_part(Object whole, int (*visit)(Object part, void* notes), void* notes) {
  enum { kTraverseSlot = 71 };
  typedef int (*Traverse)(Object, int (*)(Object, void*), void*);
  if (g_python.PyObject_IS_GC(whole) == 0) return 0;
  const Traverse traverse =
      (Traverse)(uintptr_t)g_python.PyType_GetSlot(type_of(whole), kTraverseSlot);
  return traverse != NULL ? traverse(whole, visit, notes) : 0;
}

// Appends a new reference, and drops it.
static inline void append_new(Object list, Object item) {
  if (item != NULL) g_python.PyList_Append(list, item);
  g_python.Py_DecRef(item);
}

// "" unless it is a string.
static inline const char* text_of(Object object) {
  const char* text = object != NULL ? g_python.PyUnicode_AsUTF8(object) : NULL;
  if (text == NULL) g_python.PyErr_Clear();
  return text != NULL ? text : "";
}

// Fills in g_python, and says how much of it the interpreter has.
enum PythonApi { kNoApi, kOlderApi, kApiOf310, kApiOf312 };
enum PythonApi find_python_api(struct link_map* interpreter);
