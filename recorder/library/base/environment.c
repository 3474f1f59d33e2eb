#include "library/base/environment.h"

#include <stddef.h>

#include "library/base/text.h"

char*** g_environment;

const char* job_variable(const char* prefix) {
  return g_environment != NULL ? value_in(*g_environment, prefix) : NULL;
}
