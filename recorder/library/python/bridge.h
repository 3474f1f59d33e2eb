// The functions that Python calls in the library. whittle_scopes.py describes them.
#pragma once

#include <link.h>

// An object defines the interpreter.
void python_found(struct link_map* object);
// Puts the library's functions for Python in sys._whittle.
void python_install_functions(void);
