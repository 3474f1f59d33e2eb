#include "library/python/api.h"

#include "library/patch/symbols.h"

struct Python g_python;

enum PythonApi find_python_api(struct link_map* interpreter) {
#define FIND(result, name, parameters) \
  if ((*(void**)& g_python.name = find_symbol(interpreter, #name)) == NULL) return kNoApi;
  WHITTLE_PYTHON_API(FIND)
  if (find_symbol(interpreter, "Py_NewRef") == NULL) return kOlderApi;
  WHITTLE_PYTHON_3_10_API(FIND)
  if (find_symbol(interpreter, "PyDict_AddWatcher") != NULL) {
    WHITTLE_PYTHON_3_12_API(FIND)
    return kApiOf312;
  }
  // A build for debugging may have other layouts.
  if (find_symbol(interpreter, "_Py_RefTotal") != NULL) return kOlderApi;
  WHITTLE_PYTHON_BEFORE_3_12_API(FIND)
  g_python.minor = find_symbol(interpreter, "Py_Version") != NULL ? 11 : 10;
  g_python.tuple = find_symbol(interpreter, "PyTuple_Type");
  g_python.list = find_symbol(interpreter, "PyList_Type");
  g_python.builtin = find_symbol(interpreter, "PyCFunction_Type");
  g_python.method_of_type = find_symbol(interpreter, "PyMethodDescr_Type");
  g_python.slot_of_type = find_symbol(interpreter, "PyWrapperDescr_Type");
  return kApiOf310;
}
