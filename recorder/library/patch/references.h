// The variables that each function refers to. They are looked for when it is first asked about.
#pragma once

#include "library/patch/function.h"
#include "library/patch/variables.h"

// `length` is that of its owner's name, with which its own starts. False if there is no room.
bool add_cold_part(struct Function* part, size_t length);
// The list ends in null.
struct Variable** references_of(struct Function* function);
