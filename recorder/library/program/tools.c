#include "library/program/tools.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "format.h"
#include "library/base/text.h"
#include "library/log/log.h"

static const struct Tool kNoTool;
static const char kPrefix[] = WHITTLE_TOOL_VARIABLE "=";
static char g_entry[sizeof kPrefix +
                    17];  // the prefix, and then the id: its kind, and a hash of the output
static bool g_moves;
static bool g_packages;
static bool g_assembles;
static bool g_configures;
static bool g_installs;  // and reads modules for nothing else, so Python's hooks need not say so

static const char* tool_id(void) { return g_entry + sizeof kPrefix - 1; }

static bool has_extension(const char* word, const char* extensions) {
  const char* dot = strrchr(word, '.');
  return word[0] != '-' && dot != NULL && is_one_of(dot, extensions);
}

static bool only_moves(int argc, char** argv) {
  const char* name = name_of(argv[0]);
  if (is_one_of(
          name,
          "cp install mv rsync tar zip unzip gzip pigz bzip2 xz zstd patchelf cpack ar ranlib "
          "strip llvm-ar* llvm-ranlib*") ||
      ends_with(name, "-ar") || ends_with(name, "-ranlib") || ends_with(name, "-strip"))
    return true;
  for (int i = 1; i < argc && i < 4; ++i) {
    if (strcmp(name, "cmake") == 0 &&
        is_one_of(name_of(argv[i]), "--install -E cmake_install.cmake"))
      return true;
  }
  return false;
}

// An installer reads the dependencies in such a script's head.
static bool names_a_script(char** words) {
  while (*words != NULL && !ends_with(*words, ".py")) ++words;
  return *words != NULL;
}

// The index of the script, module or code that a Python runs; 0 for another program.
static int python_subject(int argc, char** argv) {
  int at = 1;
  while (at < argc && argv[at][0] == '-') at += is_one_of(argv[at], "-W -X") ? 2 : 1;
  return at < argc && starts_with(name_of(argv[0]), "python") ? at : 0;
}

bool only_dates_sources(void) { return g_assembles; }

bool only_checks(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    if (is_one_of(argv[i], "--fix* format")) return false;  // it may rewrite what the tests run
  }
  return argc > 0 && is_one_of(name_of(argv[python_subject(argc, argv)]), g_log->checkers);
}

// A program that builds or installs Python packages, or a back end that one of them calls.
static bool packages(int argc, char** argv) {
  g_installs = strcmp(name_of(argv[0]), "uv") == 0;
  if (g_installs) return !names_a_script(argv + 1);
  const int at = python_subject(argc, argv);
  if (at == 0) return false;
  if (strcmp(argv[at - 1], "-c") == 0)
    return strstr(argv[at], "backend.build_") != NULL ||
           strstr(argv[at], "backend.get_requires_for_build") != NULL ||
           strstr(argv[at], "prepare_metadata_for_build") != NULL;
  g_installs = is_one_of(name_of(argv[at]), "pip pip3 pip3.* __pip-runner__.py installer");
  if (g_installs) return !names_a_script(argv + at + 1);
  return is_one_of(name_of(argv[at]),
                   "build pyproject-build wheel setup.py _in_process.py _backend.py");
}

// `source` is null for a link.
static struct Tool start_tool(const char* output, const char* source) {
  char place[PATH_MAX] = "";
  if (output[0] != '/' && getcwd(place, sizeof place) == NULL) return kNoTool;
  append(place, sizeof place, output);
  append(g_entry, sizeof g_entry, kPrefix);
  append(g_entry, sizeof g_entry, (char[]){source != NULL ? kIdOfCompile : kIdOfLink, 0});
  append_hex(g_entry, sizeof g_entry, whittle_checksum(place, strlen(place)), 16);
  return (struct Tool){tool_id(), output, source};
}

struct Tool tools_start(int argc, char** argv, char** environment) {
  g_assembles = argc > 0 && is_one_of(name_of(argv[0]), "ptxas*");
  const char* inherited = value_in(environment, kPrefix);
  if (inherited != NULL && append(g_entry, sizeof g_entry, kPrefix) &&
      append(g_entry, sizeof g_entry, inherited))
    return kNoTool;
  g_entry[0] = '\0';
  if (argc == 0) return kNoTool;
  g_packages = packages(argc, argv);
  g_configures = strcmp(name_of(argv[0]), "cmake") == 0;
  if ((g_moves = g_packages || only_moves(argc, argv))) return kNoTool;
  const char* output = NULL;
  const char* source = NULL;
  int sources = 0;
  bool compiles = false;
  bool has_objects = false;
  for (int i = 1; i < argc; ++i) {
    if (is_one_of(argv[i], "-o -MT -MQ -MF -include") && i + 1 < argc) {
      if (argv[i++][1] == 'o') output = argv[i];
    } else if (has_extension(argv[i], ".c .cc .cpp .cxx .c++ .C .cu .hip .S .s")) {
      source = argv[i];
      ++sources;
    } else {
      compiles = compiles || is_one_of(argv[i], "-c -dc");
      has_objects = has_objects || argv[i][0] == '@' || has_extension(argv[i], ".o .obj");
    }
  }
  if (output == NULL) return kNoTool;
  if (compiles && sources == 1 && has_extension(output, ".o .obj .gch .pch"))
    return start_tool(output, source);
  return !compiles && sources == 0 && has_objects ? start_tool(output, NULL) : kNoTool;
}

static bool lists_packages(const char* path) {
  return ends_with(path, "/uv.lock") ||
         (ends_with(path, ".txt") &&
          (starts_with(name_of(path), "requirements") ||
           starts_with(name_of(path), "constraints") || strstr(path, "/requirements/") != NULL));
}

char kind_for_tool(char kind, const char* path, const char** tool) {
  // What a packager sees of a module's size and date only decides whether to copy it again.
  if (g_packages && kind == kRecordTree)
    return ends_with(path, ".py") ? kRecordPacked : kRecordNames;
  if (g_packages && ends_with(path, ".py")) {
    if (kind == kRecordLook) return kRecordModuleSought;
    if (g_installs && (kind == kRecordPath || kind == kRecordMoved)) return kRecordPacked;
  }
  if (g_packages && (kind == kRecordPath || kind == kRecordLook) &&
      ends_with(path, "/pyproject.toml"))
    return kRecordSettings;
  if (g_installs && (kind == kRecordPath || kind == kRecordLook) && lists_packages(path))
    return kRecordSettings;
  if (kind != kRecordPath) return kind;
  if (g_entry[0] == '\0') return g_moves ? kRecordMoved : kRecordPath;
  // Every compile reads hundreds of system headers.
  if (tool_id()[0] == kIdOfCompile && !starts_with(path, g_log->root)) return kRecordMoved;
  *tool = tool_id();
  return kRecordToolRead;
}

char* tool_entry(void) { return g_entry[0] != '\0' ? g_entry : NULL; }

const char* kind_of_writer(void) {
  if (g_entry[0] != '\0' || g_packages) return WHITTLE_BUILT;
  return g_moves ? WHITTLE_COPIED : g_configures ? WHITTLE_BUILT : WHITTLE_OTHER;
}
