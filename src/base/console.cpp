#include "base/console.h"

#include <unistd.h>

#include <cstdio>

#include "base/files.h"
#include "base/text.h"
#include "base/unicode.h"

namespace whittle {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output");
  }
}

bool wants_colour() {
  if (!environment("NO_COLOR").empty()) return false;
  const std::string forced = environment("CLICOLOR_FORCE");
  return (!forced.empty() && forced != "0") ||
         (isatty(STDOUT_FILENO) != 0 && environment("TERM") != "dumb");
}

std::string without_credentials(std::string_view text) {
  std::string out;
  for (size_t at = text.find("://"); at != std::string_view::npos; at = text.find("://")) {
    out += text.substr(0, at + 3);
    text.remove_prefix(at + 3);
    std::string_view url = text.substr(0, text.find_first_of(" \t\n"));
    text.remove_prefix(url.size());
    url.remove_prefix(url.rfind('@') + 1);
    out += url.substr(0, url.find('?'));
  }
  return out.append(text);
}

void log(std::string_view text) {
  std::fputs(("whittle: " + printable(without_credentials(text)) + "\n").c_str(), stderr);
}

void warn(const Warnings& warnings) {
  for (const std::string& warning : warnings) log("warning: " + warning);
}

}  // namespace whittle
