// Each signal must reach the job just as often as it would have with no recorder.
//
// Say the user presses Ctrl-C, and the terminal sends SIGINT to the whole group. The job has it
// already, and a second one would make pytest skip its clean-up. But when the CI sends SIGTERM to
// the recorder alone, the job gets none unless it is passed on. The two look alike to the recorder.
// So an idle helper in the same group listens too, and only what it did not hear is passed on.
#include "supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace whittle::recorder {
namespace {

// An idle process beside the recorder, which holds none of the job's streams open.
class Helper {
 public:
  // `work` gets `death_signal` if the recorder dies.
  Helper(const char* name, int death_signal, int keep, const std::function<void()>& work)
      : pid_(fork()) {
    if (pid_ != 0) return;
    prctl(PR_SET_PDEATHSIG, death_signal);
    prctl(PR_SET_NAME, name);
    for (int fd = 0; fd < 256; ++fd) {
      if (fd != keep) close(fd);
    }
    work();
    _exit(0);
  }
  ~Helper() {
    if (pid_ > 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
  }
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;

  void reaped(pid_t pid) { pid_ = pid == pid_ ? -1 : pid_; }

 private:
  pid_t pid_;
};

// Nothing says whether a signal was sent to this process or to its group, so a helper listens too.
void listen(const sigset_t& signals, int pipe) {
  for (;;) {
    const auto signal = static_cast<char>(sigwaitinfo(&signals, nullptr));
    if (signal > 0 && write(pipe, &signal, 1) != 1) return;
  }
}

bool group_got(int signal, int pipe) {
  char got = 0;
  for (pollfd ready{pipe, POLLIN, 0}; got != signal && poll(&ready, 1, 100) > 0;) {
    if (read(pipe, &got, 1) != 1) break;
  }
  return got == signal;
}

// SIGKILL to the recorder's group cannot be passed on, so a helper outside it does that.
void guard(pid_t recorder, pid_t group, const sigset_t& signals) {
  setpgid(0, 0);
  while (getppid() == recorder) sigwaitinfo(&signals, nullptr);
  kill(-group, SIGKILL);
}

// Returns those that were blocked before.
sigset_t block(const sigset_t& signals) {
  sigset_t before;
  sigprocmask(SIG_BLOCK, &signals, &before);
  return before;
}

using Timers = std::array<itimerval, 3>;

Timers swap_timers(const Timers& next) {
  Timers before{};
  for (const auto which : {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF})
    setitimer(which, &next.at(which), &before.at(which));
  return before;
}

// Whether one of the signals that ask a job to stop was taken, or still waits.
bool told_to_stop(sigset_t taken) {
  sigset_t waiting;
  sigpending(&waiting);
  sigorset(&taken, &taken, &waiting);
  return sigismember(&taken, SIGINT) == 1 || sigismember(&taken, SIGTERM) == 1 ||
         sigismember(&taken, SIGHUP) == 1 || sigismember(&taken, SIGQUIT) == 1;
}

}  // namespace

std::optional<Ending> supervise(const std::function<void()>& job) {
  const pid_t recorder = getpid();
  const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK);
  // At a shell's prompt the group is shared with the rest of a pipeline, and with job control.
  const bool leads = getpgrp() == recorder && (terminal < 0 || getsid(0) == recorder);
  sigset_t signals;
  sigfillset(&signals);
  for (const int stop : {SIGTSTP, SIGTTIN, SIGTTOU}) {
    if (!leads) sigdelset(&signals, stop);
  }
  // The signals stay blocked afterwards, so a second job is given what the first was.
  static const sigset_t original = block(signals);
  static const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  static const Timers timers = swap_timers({});
  const pid_t child = fork();
  if (child == 0 && leads) {
    setpgid(0, 0);
    if (terminal >= 0 && tcgetpgrp(terminal) == recorder) tcsetpgrp(terminal, getpid());
  }
  if (terminal >= 0) close(terminal);
  if (child <= 0) {
    swap_timers(timers);
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &original, nullptr);
    if (child < 0) return std::nullopt;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    job();
  }
  if (leads) setpgid(child, child);

  std::array<int, 2> heard{-1, -1};
  [[maybe_unused]] const int piped = pipe2(heard.data(), O_CLOEXEC);
  Helper listener("whittle-listen", SIGKILL, heard[1], [&] { listen(signals, heard[1]); });
  std::optional<Helper> guard_process;
  if (leads)
    guard_process.emplace("whittle-guard", SIGTERM, -1, [&] { guard(recorder, child, signals); });
  sigset_t taken;
  sigemptyset(&taken);
  for (;;) {
    // As a container's first process, the recorder also inherits the job's orphans.
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG | (leads ? WUNTRACED : 0))) > 0;) {
      if (WIFSTOPPED(status)) {
        // A session's leader has no shell to resume it, so the terminal's stops pass it by.
        if (ended == child && WSTOPSIG(status) != SIGSTOP && getsid(0) == recorder)
          kill(-child, SIGCONT);
        continue;
      }
      if (ended == child) return Ending{status, told_to_stop(taken)};
      listener.reaped(ended);
      if (guard_process) guard_process->reaped(ended);
    }
    const int signal = sigwaitinfo(&signals, nullptr);
    if (signal <= 0 || signal == SIGCHLD) continue;
    sigaddset(&taken, signal);
    // A second copy of a signal often means "skip the clean-up".
    if (!group_got(signal, heard[0])) {
      kill(child, signal);
    } else if (leads) {
      kill(-child, signal);
    }
  }
}

int end_as(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, WTERMSIG(status));
  std::signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
  return 128 + WTERMSIG(status);
}

}  // namespace whittle::recorder
