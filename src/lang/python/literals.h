// How Python spells numbers, escapes, names and whole files.
#pragma once

#include <string_view>

namespace whittle::lang::python {

// Of the number or the escape that `text` starts with; 0 if Python refuses it or warns of it.
size_t number_length(std::string_view text);
size_t escape_length(std::string_view text, bool bytes);

// True if the name is of letters that Python's normalisation leaves alone.
bool is_stable_name(std::string_view name);

// Throws Error unless the text is UTF-8, says nothing else, and ends its lines with LF or CRLF.
void check_encoding(std::string_view text);

}  // namespace whittle::lang::python
