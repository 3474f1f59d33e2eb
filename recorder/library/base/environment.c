#include "library/base/environment.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "format.h"
#include "library/base/text.h"

char*** g_environment;

const char* job_variable(const char* prefix) {
  return g_environment != NULL ? value_in(*g_environment, prefix) : NULL;
}

uint64_t state_of_process(void) {
  char folder[PATH_MAX];
  uint64_t hash =
      getcwd(folder, sizeof folder) != NULL ? whittle_checksum(folder, strlen(folder)) : 0;
  for (char** entry = *g_environment; entry != NULL && *entry != NULL; ++entry)
    hash += whittle_checksum(*entry, strlen(*entry));
  return hash;
}
