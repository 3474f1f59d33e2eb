// Reads the first instructions of a function. It knows the few that compilers put there, and gives
// up at any other.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The length of the whole instructions that cover the first `least` bytes of a function of `size`,
// if they may run from elsewhere and nothing jumps among them; or 0.
size_t movable_length(const unsigned char* entry, size_t size, size_t least);
// Copies them, and keeps an address that the last one takes.
void move_instructions(unsigned char* to, const unsigned char* entry, size_t length);
// True if the code starts as only a function does. It must have more than five bytes.
bool saves_a_register(const unsigned char* entry);

// True if the function gets to the call that returns to `after` with none of its arguments kept. So
// what it does next cannot depend on its caller. `first` holds its first five bytes, as built.
//
// Unoptimised code puts a first argument aside whether or not it is needed, such as the place of a
// result. That is allowed, and `slot` is set to where it lies in the frame; else to 0.
bool drops_its_arguments(const unsigned char* entry, const unsigned char* first, size_t size,
                         const unsigned char* after, unsigned char* slot);
// True if the code between the two may use that slot.
bool may_use_slot(const unsigned char* from, const unsigned char* to, unsigned char slot);
