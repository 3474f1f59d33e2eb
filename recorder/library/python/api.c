#include "library/python/api.h"

#include "library/patch/symbols.h"

struct Python g_python;

enum PythonApi find_python_api(struct link_map* interpreter) {
#define FIND(result, name, parameters) \
  if ((*(void**)& g_python.name = find_symbol(interpreter, #name)) == NULL) return kNoApi;
  WHITTLE_PYTHON_API(FIND)
  if (find_symbol(interpreter, "PyDict_AddWatcher") == NULL) return kOlderApi;
  WHITTLE_PYTHON_3_12_API(FIND)
  return kApiOf312;
}
