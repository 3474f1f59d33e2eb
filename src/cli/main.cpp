#include <algorithm>
#include <filesystem>

#include "base/process.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/crashes.h"
#include "emit/buildkite.h"

namespace whittle::cli {
namespace {

// The recorder is a program of its own, so that a container needs none of this one's libraries.
[[noreturn]] void become_recorder(Strings words) {
  words.front() = own_folder() + "/whittle-record";
  if (std::filesystem::exists(words.front())) become(words);
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (words.end() - dashes < 2) throw InputError(words.front() + " is missing");
  log("running unrecorded: " + words.front() + " is missing");
  become({dashes + 1, words.end()});
}

// Whether stdout is bound for `buildkite-agent pipeline upload`, even if the flags do not parse.
bool feeds_agent(const Strings& words) {
  if (words.empty() || (words[0] != "generate" && words[0] != "report")) return false;
  std::string format = words[0] == "generate" ? "buildkite" : "text";
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == "--format") format = words[i];
    if (words[i].starts_with("--format=")) format = words[i].substr(9);
  }
  return !has(Strings{"github", "keys", "json", "markdown", "text"}, format);
}

int fail(const std::exception& error, int status, const Strings& words) {
  log(std::string("error: ") + error.what());
  if (feeds_agent(words))
    std::fputs(emit::failing_pipeline(without_credentials(error.what())).c_str(), stdout);
  return status;
}

}  // namespace
}  // namespace whittle::cli

int main(int argc, char** argv) {
  try {
    if (argc > 1 && std::string_view(argv[1]) == "record")
      whittle::cli::become_recorder({argv + 1, argv + argc});
    whittle::cli::report_crashes(whittle::cli::feeds_agent({argv + 1, argv + argc}));
    return whittle::cli::dispatch(argc, argv);
  } catch (const whittle::InputError& error) {
    return whittle::cli::fail(error, 2, {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return whittle::cli::fail(error, 1, {argv + 1, argv + argc});
  }
}
