// whittle-record: runs a command under the recorder, and is otherwise as good as not there.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>
#include <stdexcept>

#include "containers/follow.h"
#include "containers/inside.h"
#include "containers/visit.h"
#include "log_layout.h"
#include "runners/runner.h"
#include "session.h"
#include "supervisor.h"

namespace whittle::recorder {
namespace {

[[noreturn]] void exec(char** command) {
  execvp(command[0], command);
  const int cause = errno;
  std::fprintf(stderr, "whittle-record: cannot run the command: %s\n", std::strerror(cause));
  _exit(cause == ENOENT ? 127 : 126);
}

[[noreturn]] void run_unrecorded(char** command, const char* why) {
  std::fprintf(stderr, "whittle-record: running unrecorded: %s\n", why);
  exec(command);
}

[[noreturn]] void relay(const Session& session, char** command) {
  session.enter();
  std::vector<char*> argv{const_cast<char*>("whittle-record"),
                          const_cast<char*>(WHITTLE_RELAY_FLAG)};
  for (; *command != nullptr; ++command) argv.push_back(*command);
  argv.push_back(nullptr);
  execv("/proc/self/exe", argv.data());
  exec(argv.data() + 2);
}

int record(const Options& options) {
  const char* wanted = std::getenv("WHITTLE_RECORD");
  if (wanted != nullptr && std::string_view(wanted) == "0")
    run_unrecorded(options.command, "WHITTLE_RECORD is 0");
  std::optional<Session> session;
  try {
    session.emplace(options);
  } catch (const std::exception& error) {
    run_unrecorded(options.command, error.what());
  }
  if (options.for_tape) serve_tapes(*session, options.visit);
  const std::optional<Ending> ending = supervise([&] { relay(*session, options.command); });
  try {
    std::signal(SIGXFSZ, ending ? SIG_IGN : SIG_DFL);
    if (ending && !options.out.empty()) session->save(*ending);
    if (ending && options.for_tape) session->save_tape();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "whittle-record: the recording is lost: %s\n", error.what());
  }
  session.reset();
  if (!ending) run_unrecorded(options.command, "cannot fork");
  return end_as(ending->status);
}

int record_inside(char** argv) {
  std::optional<Options> options;
  try {
    options = options_inside(argv);
  } catch (const std::exception& error) {
    run_unrecorded(argv + kWordsInside - 1, error.what());
  }
  return record(*options);
}

}  // namespace
}  // namespace whittle::recorder

int main(int argc, char** argv) {
  using namespace whittle::recorder;
  const std::string first = argc > 1 ? argv[1] : "";
  if (first == WHITTLE_RELAY_FLAG && argc > 2) exec(argv + 2);
  if (first == WHITTLE_CLIENT_FLAG && argc > 3) follow_client(argv + 2);
  if (first == WHITTLE_INSIDE_FLAG && argc > kWordsInside + 1) return record_inside(argv + 2);
  if (const auto status = argc > 3 ? run_runner(first, argv + 2) : std::nullopt) return *status;
  if (first == "--help" || first == "-h" || first == "--version") {
    std::fputs(first == "--version" ? "whittle-record " WHITTLE_VERSION "\n" : kUsage, stdout);
    return 0;
  }
  try {
    return record(parse_options(argc, argv));
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "whittle-record: error: %s; see whittle-record --help\n", error.what());
    return 2;
  }
}
