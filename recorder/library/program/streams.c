#include "library/program/streams.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "format.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "log_layout.h"

// A file's path, or a name such as "pipe:[1234]". `out` has room for PATH_MAX bytes.
static const char* stream_of(int fd, char* out) {
  char link[32] = "/proc/self/fd/";
  append_number(link, sizeof link, (unsigned)fd);
  const ssize_t length = readlink(link, out, PATH_MAX - 1);
  out[length > 0 ? length : 0] = '\0';
  return out;
}

// The same for a path, which may be a descriptor's or not exist yet.
static const char* stream_at(const char* path, char* out) {
  const int fd = open(path, O_PATH | O_CLOEXEC);
  out[0] = '\0';
  if (fd >= 0) {
    stream_of(fd, out);
    close(fd);
  } else if (path[0] == '/' || (getcwd(out, PATH_MAX) != NULL && append(out, PATH_MAX, "/"))) {
    append(out, PATH_MAX, path);
  }
  return out;
}

// That of its script or module, for a Python.
static const char* program_name(int argc, char** argv) {
  int at = starts_with(name_of(argv[0]), "python") ? 1 : 0;
  while (at < argc && argv[at][0] == '-') ++at;
  return name_of(argv[at < argc ? at : 0]);
}

void log_for_process(char kind, int process, const char* text) {
  char id[24] = "";
  append_number(id, sizeof id, (unsigned)process);
  log_write(kind, id, text);
}

void streams_start(int argc, char** argv) {
  if (argc == 0) return;
  char stream[PATH_MAX];
  const bool enters_job = argc > 1 && strcmp(argv[1], WHITTLE_RELAY_FLAG) == 0;
  for (int fd = STDOUT_FILENO; enters_job && fd <= STDERR_FILENO; ++fd) {
    if (log_first_time("log", stream_of(fd, stream))) log_write(kRecordJobsLog, NULL, stream);
  }
  if (g_log->per_test == 0) return;
  const int own = getpid();
  char text[NAME_MAX + 32] = "";
  append_number(text, sizeof text, (unsigned)getppid());
  append(text, sizeof text, " ");
  append(text, sizeof text, program_name(argc, argv));
  log_for_process(kRecordProcess, own, text);
  log_for_process(kRecordInput, own, stream_of(STDIN_FILENO, stream));
  log_for_process(kRecordOutput, own, stream_of(STDOUT_FILENO, stream));
  log_for_process(kRecordOutput, own, stream_of(STDERR_FILENO, stream));
  for (int i = 1; i < argc && strcmp(name_of(argv[0]), "tee") == 0; ++i) {
    if (argv[i][0] != '-') log_for_process(kRecordOutput, own, stream_at(argv[i], stream));
  }
}

bool output_is_taken(void) {
  char stream[PATH_MAX];
  return !log_has(log_hash(0, "log", stream_of(STDOUT_FILENO, stream)), false);
}
