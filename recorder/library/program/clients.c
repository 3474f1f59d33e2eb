#include "library/program/clients.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "format.h"
#include "library/base/text.h"
#include "library/program/paths.h"
#include "log_layout.h"

// `pipeline upload` is not among these, since the file that it reads changes the build.
static bool only_talks_to_buildkite(char* const* argv) {
  return count_of(argv) > 1 &&
         is_one_of(argv[1], "annotate annotation artifact env lock meta-data oidc redactor secret");
}

static bool is_engine(const char* path) {
  return is_one_of(name_of(path), "docker docker-compose podman");
}

static bool starts_engine(char* const* argv) {
  size_t at = 1;
  while (at < count_of(argv) && is_one_of(argv[at], WHITTLE_PLAIN_SUDO_FLAGS)) ++at;
  return at + 1 < count_of(argv) && is_engine(argv[at]);
}

enum Client client_of(const char* path, char* const* argv) {
  const char* name = name_of(path);
  if (is_engine(path) || (strcmp(name, "sudo") == 0 && starts_engine(argv)))
    return kClientOfContainers;
  if (strcmp(name, "sccache") == 0) return kClientOfCompiles;
  if (strcmp(name, "buildkite-agent") == 0 && only_talks_to_buildkite(argv)) return kClientOfTheCi;
  return is_one_of(name,
                   "nerdctl kubectl ssh srun sbatch systemd-run bazel buck2 gradle distcc icecc")
             ? kOtherClient
             : kNoClient;
}

// The agent takes several patterns in one word, with semicolons between them.
static void note_uploaded(const char* patterns) {
  for (const char* at = patterns; *at != '\0'; at += *at == ';' ? 1 : 0) {
    char pattern[PATH_MAX] = "";
    const size_t length = strcspn(at, ";");
    if (length < sizeof pattern) strncat(pattern, at, length);
    at += length;
    const size_t fixed = strcspn(pattern, "*?[{");
    const bool wild = pattern[fixed] != '\0';
    // Whoever reads an uploaded copy of a tracked file records that, so names are enough here.
    pattern[fixed] = '\0';
    if (wild) *(char*)name_of(pattern) = '\0';
    note_path(wild ? kRecordNames : kRecordMoved, AT_FDCWD, pattern);
  }
}

// As in `-fsanitize-ignorelist=list.txt` and `@flags`. A cached compile opens none of them.
static void note_named_file(const char* word) {
  const char* sign = strrchr(word, '=');
  const char* file = sign != NULL ? sign + 1 : word[0] == '@' ? word + 1 : word;
  if (file[0] != '\0' && file[0] != '-' && access(file, F_OK) == 0)
    note_path(kRecordLook, AT_FDCWD, file);
}

void note_clients_files(enum Client client, char* const* argv) {
  const size_t count = count_of(argv);
  const bool uploads = client == kClientOfTheCi && count > 2 && strcmp(argv[2], "upload") == 0;
  for (size_t i = uploads ? 3 : 1; i < count; ++i) {
    if (uploads && argv[i][0] != '-') {
      note_uploaded(argv[i]);
    } else {
      note_named_file(argv[i]);
    }
  }
}
