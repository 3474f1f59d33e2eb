// Tells a Python package that was built here from one that an index gave. Valid as both C and C++.
#pragma once

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static inline int whittle_file_mentions(int folder, const char* name, const char* word) {
  char text[4096];
  const int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return 0;
  const ssize_t size = read(fd, text, sizeof text - 1);
  close(fd);
  text[size > 0 ? size : 0] = '\0';
  return !!strstr(text, word);
}

// `info` is its open NAME-VERSION.dist-info. conda's own packages were installed from a folder of
// the machine that built them.
static inline int whittle_is_local_package(int info) {
  return whittle_file_mentions(info, "direct_url.json", "\"file:") &&
         !whittle_file_mentions(info, "INSTALLER", "conda");
}
