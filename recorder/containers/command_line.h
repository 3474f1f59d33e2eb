// The words of `docker` or `podman`, as far as they are understood.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::recorder {

using Words = std::vector<std::string>;

// `words` has spaces between them.
bool is_among(std::string_view word, std::string_view words);

// `docker --context c run -it --rm -v a:/b IMAGE make test` is the client's flags, the command
// "run", its flags, the subject IMAGE, and the rest.
struct CommandLine {
  struct Flag {
    std::string name;  // the long one, with its dashes
    std::string value;
  };

  Words client;         // the program and its own flags; for Compose, that with its flags too
  size_t engine = 0;    // where `client` names the program, which is after any `sudo`
  std::string command;  // without a leading `container`, and with "compose " in front for Compose
  std::vector<Flag> client_flags;

  // Only for a command that starts a program in a container.
  Words flag_words;  // as they were written, less --entrypoint
  std::vector<Flag> flags;
  std::string subject;  // an image, a container or a service
  Words rest;           // for another command, all its words

  Words values_of(std::string_view name) const;
  bool has(std::string_view name) const { return !values_of(name).empty(); }
};

// None if it has a flag that may or may not take a value.
std::optional<CommandLine> parse_command_line(const Words& argv);

}  // namespace whittle::recorder
