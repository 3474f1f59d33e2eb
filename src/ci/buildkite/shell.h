// Shell text for a command that passes through Buildkite's upload, which expands `$`.
#pragma once

#include <fmt/core.h>

#include <string>

#include "base/shell_words.h"
#include "base/unicode.h"

namespace whittle::ci::buildkite {

// No escape is safe both with and without that expansion, so this replaces what could start one.
inline std::string inert(std::string_view text) {
  return replace_all(replace_all(printable(text), "$", "?"), "\\", "/");
}

// Text of our own, as one word that upload leaves alone.
inline std::string shell_word(std::string_view text) {
  return replace_all(shell_quoted(text), "$", "$$");
}

// The user's text, as one word. Upload fills variables into it, so no quoting of ours would survive
// a value with a quote.
inline std::string shell_text(std::string_view text) {
  return fmt::format("\"$(cat <<'WHITTLE_{0:x}'\n{1}\nWHITTLE_{0:x}\n)\"", stable_hash(text), text);
}

}  // namespace whittle::ci::buildkite
