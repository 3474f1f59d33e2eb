#pragma once

#include <string_view>

#include "base/text.h"

namespace whittle {

// The words of a shell script that could be paths. It errs towards too many: quotes do not group,
// so scripts passed to `sh -c` are read too. Variables and `{{...}}` tokens become `*`, and
// `python -m a.b` also gives a/b.py and a/b.
struct ShellWords {
  Strings words;
  Strings folders;  // those of them that a `cd` or `-C` enters, in order
};

ShellWords shell_words(std::string_view script);

// True if the shell only starts one program: no list, pipe, input, pattern or substitution.
bool is_one_command(std::string_view script);

// `text` as one word of a shell command.
std::string shell_quoted(std::string_view text);

}  // namespace whittle
