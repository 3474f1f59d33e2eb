// Restarts a program that glibc cannot start with an audit library loaded. These do not return if
// they do so.
#pragma once

#include <link.h>

void leave_if_without_libc(const struct link_map* program, char** argv, char** environment);
void make_room_for_tls(const struct link_map* object, char** argv, char** environment);
