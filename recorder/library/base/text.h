// Strings, with no malloc and no stdio.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Appends to a string of at most `size` bytes with its NUL. False if it does not fit.
bool append(char* out, size_t size, const char* text);
void append_hex(char* out, size_t size, uint64_t value, int digits);
void append_number(char* out, size_t size, uint64_t value);
// With no NUL.
void write_hex(char* out, uint64_t value, int digits);

bool starts_with(const char* text, const char* prefix);
bool ends_with(const char* text, const char* suffix);
// `words` has a space between each two. One that ends in `*` is a prefix.
bool is_one_of(const char* word, const char* words);
const char* name_of(const char* path);
// The value of the entry that starts with `prefix`, or null.
const char* value_in(char* const* environment, const char* prefix);
// The length of a list that ends in null. The list itself may be null.
size_t count_of(char* const* list);
