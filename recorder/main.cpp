// whittle-record: runs a command under the recorder, and is otherwise as good as not there.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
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

// A signal sent to the whole process group must not be passed on as well, since a second one often
// means "skip the clean-up". Nothing says how a signal was sent, so an idle process listens beside
// us.
class GroupListener {
 public:
  explicit GroupListener(const sigset_t& signals) {
    if (pipe2(pipe_.data(), O_CLOEXEC) != 0 || (pid_ = fork()) != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "whittle-listen");
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      if (stream != pipe_[1]) close(stream);
    }
    for (;;) {
      const auto signal = static_cast<char>(sigwaitinfo(&signals, nullptr));
      if (signal > 0 && write(pipe_[1], &signal, 1) != 1) _exit(0);
    }
  }
  ~GroupListener() {
    if (pid_ > 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
  }
  GroupListener(const GroupListener&) = delete;
  GroupListener& operator=(const GroupListener&) = delete;

  bool heard(int signal) const {
    char got = 0;
    for (pollfd ready{pipe_[0], POLLIN, 0}; got != signal && poll(&ready, 1, 100) > 0;) {
      if (read(pipe_[0], &got, 1) != 1) break;
    }
    return got == signal;
  }

 private:
  std::array<int, 2> pipe_{-1, -1};
  pid_t pid_ = -1;
};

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
  const GroupListener listener(passed_on);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&passed_on, &info);
    if (signal > 0 && signal != SIGCHLD && !listener.heard(signal) && info.si_code <= 0)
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
