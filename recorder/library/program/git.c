#include "library/program/git.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "format.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/program/streams.h"

enum Use { kHistory, kBookkeeping, kScan, kNames, kPaths };

static enum Use g_use;
// Who gets the branch's name, if this process opens HEAD.
static enum { kNobody, kItself, kItsParent } g_asker;
static char g_reader[64];
static char** g_arguments;  // after the subcommand

// True if each flag is one of `flags`, and each other word before a `--` is one of `words`.
static bool takes_only(const char* flags, const char* words) {
  for (char** word = g_arguments; *word != NULL && strcmp(*word, "--") != 0; ++word) {
    if (!is_one_of(*word, **word == '-' ? flags : words)) return false;
  }
  return true;
}

static bool takes(const char* words) {
  for (char** word = g_arguments; *word != NULL; ++word) {
    if (is_one_of(*word, words)) return true;
  }
  return false;
}

// As in `show HEAD:a/b`. A path that starts with a dot may be relative to some folder.
static bool names_only_paths(void) {
  bool any = false;
  for (char** word = g_arguments; *word != NULL; ++word) {
    const char* colon = **word == '-' ? NULL : strchr(*word, ':');
    if (colon == NULL ? !is_one_of(*word, "-p -e blob")
                      : is_one_of(colon + 1, "/* ./* ../* 0:* 1:* 2:* 3:*"))
      return false;
    any = any || colon != NULL;
  }
  return any;
}

// The id or date of one commit, which is what `describe` gives too.
static bool asks_only_for_a_stamp(void) {
  bool formatted = false;
  for (char** word = g_arguments; *word != NULL; ++word) {
    if (!is_one_of(*word, "--format=* --pretty=*")) continue;
    formatted = strchr(*word, '%') != NULL;
    for (const char* at = strchr(*word, '%'); at != NULL; at = strchr(at + 1, '%')) {
      if (!is_one_of(at + 1, "H* h* D* d* n* ct* ci* cI* cd* cs* at* ai* aI* ad* as*"))
        return false;
    }
  }
  return formatted && !takes("--") &&
         takes_only(
             "-1 -n -n1 --max-count=1 -s --no-patch --format=* --pretty=* --date=* --abbrev* "
             "--no-show-signature",
             "1 HEAD");
}

static enum Use use_of(const char* command) {
  if (is_one_of(command, "describe status")) return kScan;
  if (is_one_of(command, "check-attr check-ignore") && !takes("--cached --source*"))
    return kBookkeeping;
  if (is_one_of(command, "diff diff-index diff-files update-index") &&
      takes_only("--quiet -q --exit-code --cached --staged --name-only --name-status --stat "
                 "--refresh --no-ext-diff --ignore-submodules*",
                 "HEAD"))
    return kScan;
  if (is_one_of(command, "show cat-file rev-parse") && names_only_paths()) return kPaths;
  if (strcmp(command, "rev-parse") == 0) {
    for (char** word = g_arguments; *word != NULL; ++word) {
      if (strpbrk(*word, ":{") != NULL) return kHistory;
    }
    return kBookkeeping;
  }
  if (strcmp(command, "ls-files") == 0 &&
      takes_only("-z -c --cached -o --others --exclude-standard --full-name --error-unmatch "
                 "--recurse-submodules",
                 "*"))
    return kNames;
  // setuptools-scm asks in this way, and keeps only the names and modes.
  if (strcmp(command, "ls-files") == 0 && takes(":(exclude,attr:export-ignore)") &&
      takes_only("-z -s", "*"))
    return kNames;
  const bool about_refs = is_one_of(command, "branch tag show-ref") &&
                          takes_only("--show-current --points-at* -l --list --tags --head", "HEAD");
  const bool counts = strcmp(command, "rev-list") == 0 && takes("HEAD") && !takes("--") &&
                      takes_only("--count", "HEAD");
  const bool stamps =
      (strcmp(command, "log") == 0 ? takes("-1 -n -n1 --max-count=1")
                                   : strcmp(command, "show") == 0 && takes("-s --no-patch")) &&
      asks_only_for_a_stamp();
  return about_refs || counts || stamps ? kBookkeeping : kHistory;
}

static bool prints_branch(const char* command) {
  if (strcmp(command, "rev-parse") == 0) return takes("--abbrev-ref* --symbolic-full-name");
  if (strcmp(command, "status") == 0)
    return takes("-b -sb -bs --branch") || !takes("-s* --short --porcelain* -z");
  if (strcmp(command, "describe") == 0) return takes("--all");
  return is_one_of(command, "branch name-rev");
}

static void note_asker(void) {
  char link[48] = "/proc/";
  char program[PATH_MAX] = "";
  append_number(link, sizeof link, (unsigned)(g_asker == kItself ? getpid() : getppid()));
  append(link, sizeof link, "/exe");
  log_record(kRecordBranch, NULL,
             readlink(link, program, sizeof program - 1) > 0 ? name_of(program) : "?");
}

void git_start(int argc, char** argv) {
  if (argc == 0) return;
  strncat(g_reader, name_of(argv[0]), sizeof g_reader - 1);
  if (strcmp(g_reader, "git") != 0) {
    g_asker = ends_with(argv[argc - 1], "/HEAD") ? kItsParent : kItself;
    return;
  }
  int at = 1;
  while (at < argc && argv[at][0] == '-')
    at += is_one_of(
              argv[at],
              "-C -c --git-dir --work-tree --namespace --super-prefix --config-env --attr-source")
              ? 2
              : 1;
  if (at >= argc) return;
  append(g_reader, sizeof g_reader, " ");
  append(g_reader, sizeof g_reader, argv[at]);
  g_arguments = argv + at + 1;
  g_use = use_of(argv[at]);
  // symbolic-ref answers by its exit status too.
  if (strcmp(argv[at], "symbolic-ref") == 0 ? takes("HEAD")
                                            : prints_branch(argv[at]) && output_is_taken())
    g_asker = kItsParent;
  // Now, since git goes on to rewrite its arguments.
  static char paths[4 * PATH_MAX];
  static char* kept[64];
  size_t count = 0;
  char* end = paths;
  for (char** word = g_arguments; g_use == kPaths && *word != NULL; ++word) {
    const char* colon = strchr(*word, ':');
    if (colon == NULL) continue;
    const size_t room = (size_t)(paths + sizeof paths - end);
    if (count + 1 == sizeof kept / sizeof *kept || room == 0 || !append(end, room, g_log->root) ||
        !append(end, room, "/") || !append(end, room, colon + 1)) {
      g_use = kHistory;
    } else {
      kept[count++] = end;
      end += strlen(end) + 1;
    }
  }
  g_arguments = kept;
}

bool git_only_scans(void) { return g_use == kScan; }

void git_file_opened(const char* path) {
  const size_t length = strlen(g_log->git);
  if (length == 0 || strncmp(path, g_log->git, length) != 0 || path[length] != '/') return;
  path += length;
  if (g_asker != kNobody && ends_with(path, "/HEAD")) note_asker();
  if (strstr(path, "/objects/") == NULL && strstr(path, "/logs/") == NULL &&
      !ends_with(path, "/index"))
    return;
  if (g_use == kHistory) log_record(kRecordHistory, NULL, g_reader);
  if (g_use == kNames) log_record(kRecordNames, NULL, g_log->root);
  for (size_t i = 0; g_use == kPaths && g_arguments[i] != NULL; ++i)
    log_record(kRecordTree, NULL, g_arguments[i]);
}
