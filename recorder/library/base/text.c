#include "library/base/text.h"

#include <string.h>

bool append(char* out, size_t size, const char* text) {
  const size_t used = strlen(out);
  const size_t length = strlen(text);
  if (used + length >= size) return false;
  memcpy(out + used, text, length + 1);
  return true;
}

void write_hex(char* out, uint64_t value, int digits) {
  for (; digits > 0; value >>= 4U) out[--digits] = "0123456789abcdef"[value & 15U];
}

void append_hex(char* out, size_t size, uint64_t value, int digits) {
  char text[17] = {0};
  write_hex(text, value, digits);
  append(out, size, text);
}

void append_number(char* out, size_t size, uint64_t value) {
  char digits[21] = {0};
  size_t at = sizeof digits - 1;
  do {
    digits[--at] = (char)('0' + value % 10);
  } while ((value /= 10) != 0);
  append(out, size, digits + at);
}

bool starts_with(const char* text, const char* prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char* text, const char* suffix) {
  const size_t length = strlen(text);
  return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

bool is_one_of(const char* word, const char* words) {
  while (*words != '\0') {
    const size_t length = strcspn(words, " ");
    if (words[length - 1] == '*' ? strncmp(word, words, length - 1) == 0
                                 : strncmp(word, words, length) == 0 && word[length] == '\0')
      return true;
    words += length + (words[length] == ' ' ? 1 : 0);
  }
  return false;
}

const char* name_of(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash != NULL ? slash + 1 : path;
}

const char* value_in(char* const* environment, const char* prefix) {
  for (size_t i = 0; environment != NULL && environment[i] != NULL; ++i) {
    if (strncmp(environment[i], prefix, strlen(prefix)) == 0)
      return environment[i] + strlen(prefix);
  }
  return NULL;
}

size_t count_of(char* const* list) {
  size_t count = 0;
  while (list != NULL && list[count] != NULL) ++count;
  return count;
}
