// Finds and redirects the dynamic symbols of a loaded object.
#pragma once

#include <link.h>

void* find_symbol(struct link_map* object, const char* name);
// Points each function that `object` defines at what `replace` returns, unless that is null.
void redirect_symbols(struct link_map* object,
                      void* (*replace)(const char* name, void* real, struct link_map* object));
