#include <cstdio>

#include "base/unicode.h"
#include "cli/commands.h"

namespace whittle::cli {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output");
  }
}

void log(std::string_view text) {
  std::fputs(("whittle: " + printable(text) + "\n").c_str(), stderr);
}

void warn(const Warnings& warnings) {
  for (const std::string& warning : warnings) log("warning: " + warning);
}

}  // namespace whittle::cli
