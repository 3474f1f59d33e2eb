#include "cli/crashes.h"

#include <unistd.h>

#include <array>
#include <csignal>

namespace whittle::cli {

void report_crashes(std::string output) {
  static const std::string message = "whittle: error: " + std::string(kCrash) + "\n";
  static const std::string pipeline = std::move(output);
  static std::array<char, 65536> room;  // for when the stack has overflowed
  const stack_t stack{room.data(), 0, room.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int /*signal*/) {
    [[maybe_unused]] const bool said =
        write(STDOUT_FILENO, pipeline.data(), pipeline.size()) >= 0 &&
        write(STDERR_FILENO, message.data(), message.size()) >= 0;
    _exit(1);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL})
    sigaction(signal, &action, nullptr);
}

}  // namespace whittle::cli
