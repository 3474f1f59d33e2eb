// Turns the use of a path into records. The same call means different things in different programs,
// and a name may be a link that is gone when the job ends. So both are settled here, at once.
//
// Say a process in /src opens "config.h", a link to gen/config.h. For `cat` that gives two records
// of kind Path, /src/config.h and /src/gen/config.h. For `cp` they are of kind Moved, and for a
// compile of kind ToolRead, with the compile's id. The next open finds the first record in the log,
// and follows no link.
#pragma once

#include <stdbool.h>
#include <stdint.h>

void paths_start(int argc, char** argv);
// `path` starts from the folder with that descriptor, or AT_FDCWD. `first` is the record's first
// part, or null.
void note_named(char kind, const char* first, int folder_fd, const char* path);
void note_path(char kind, int folder_fd, const char* path);
// A test's work is about to change this path. That is added to a list which its runner reads: the
// scope, a space, `+` if the path is there or else `-`, the kind of change, the path and a NUL. A
// Python runner has one list, under its number. A native test has its own, under its scope.
enum Change {
  kChangeWrites = 'w',  // or removes
  kChangeRenames = 'r',
  kChangeOwnName = 'o',    // makes it in a way that fails if it is there, as for a folder
  kChangeTemporary = 't',  // has made it, under a name that libc chose
};
void note_change(enum Change change, int folder_fd, const char* path);
// Until it is given 0, they are this case's, whatever scope its work is in.
void changes_belong_to(uint64_t scope);
// For a file that is opened only to be read, besides its own record. `path` may be null.
void note_reading(const char* path);
// A link to `target` was made at `path`.
void note_symlink(const char* target, int folder_fd, const char* path);
void note_glob(const char* pattern);
void note_libc_data(void);
// The kind of record for a stat() or the like.
char kind_of_look(const char* path);
// `out` has room for PATH_MAX bytes.
bool path_of_fd(int fd, char* out);
