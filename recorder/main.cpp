// whittle-record: runs a command under the recorder, and is otherwise as good as not there.
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>
#include <stdexcept>

#include "session.h"

namespace whittle::recorder {
namespace {

// The command is started by a copy of this program that has the library loaded, so that it is
// checked like any other.
constexpr const char* kRelayFlag = "--relay";

[[noreturn]] void become(char** command) {
  execvp(command[0], command);
  const int cause = errno;
  std::fprintf(stderr, "whittle-record: cannot run the command: %s\n", std::strerror(cause));
  _exit(cause == ENOENT ? 127 : 126);
}

[[noreturn]] void run_unrecorded(char** command, const char* why) {
  std::fprintf(stderr, "whittle-record: running unrecorded: %s\n", why);
  become(command);
}

[[noreturn]] void relay(const Session& session, char** command) {
  session.enter();
  std::vector<char*> argv{const_cast<char*>("whittle-record"), const_cast<char*>(kRelayFlag)};
  for (; *command != nullptr; ++command) argv.push_back(*command);
  argv.push_back(nullptr);
  execv("/proc/self/exe", argv.data());
  become(argv.data() + 2);
}

// Returns the command's wait status, or nothing if no process could be made.
std::optional<int> run_recorded(const Session& session, char** command) {
  sigset_t passed_on;
  sigset_t original;
  sigemptyset(&passed_on);
  for (const int signal :
       {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGABRT})
    sigaddset(&passed_on, signal);
  sigprocmask(SIG_BLOCK, &passed_on, &original);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child <= 0) {
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &original, nullptr);
    if (child < 0) return std::nullopt;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    relay(session, command);
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&passed_on, &info);
    // The terminal's signals reach the whole group by themselves.
    if (signal > 0 && signal != SIGCHLD && info.si_code <= 0 && info.si_pid != child)
      kill(child, signal);
  }
  return status;
}

int end_as(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  sigset_t all;
  sigfillset(&all);
  std::signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  sigprocmask(SIG_UNBLOCK, &all, nullptr);
  return 128 + WTERMSIG(status);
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
  const std::optional<int> status = run_recorded(*session, options.command);
  try {
    std::signal(SIGXFSZ, status ? SIG_IGN : SIG_DFL);
    if (status) session->save(*status == 0);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "whittle-record: the recording is lost: %s\n", error.what());
  }
  session.reset();
  if (!status) run_unrecorded(options.command, "cannot fork");
  return end_as(*status);
}

}  // namespace
}  // namespace whittle::recorder

int main(int argc, char** argv) {
  using namespace whittle::recorder;
  const std::string first = argc > 1 ? argv[1] : "";
  if (first == kRelayFlag && argc > 2) become(argv + 2);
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
