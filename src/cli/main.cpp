#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>

#include "base/process.h"
#include "cli/arguments.h"
#include "cli/commands.h"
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

// The agent takes an empty upload for success, so even a crash must say something. libgit2 can
// crash on a corrupt index of a pack.
void report_crashes(const Strings& words) {
  static constexpr std::string_view kCause =
      "it crashed; if the clone is sound (git fsck), please report this";
  static const std::string message = "whittle: error: " + std::string(kCause) + "\n";
  static const std::string pipeline = feeds_agent(words) ? emit::failing_pipeline(kCause) : "";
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

// Page faults took a tenth of a run, so the heap starts large, and in huge pages where there are
// any.
void widen_heap() {
  constexpr size_t kRoom = size_t{32} << 20U;
  mallopt(M_TOP_PAD, kRoom);
  mallopt(M_TRIM_THRESHOLD, 2 * kRoom);
  mallopt(M_MMAP_THRESHOLD, kRoom / 8);
  auto* start = static_cast<char*>(sbrk(0));
  void* volatile block = std::malloc(kRoom / 64);
  std::free(block);
  mallopt(M_TOP_PAD, kRoom / 32);
  start += -reinterpret_cast<uintptr_t>(start) % static_cast<uintptr_t>(getpagesize());
  if (auto* end = static_cast<char*>(sbrk(0)); end > start)
    madvise(start, static_cast<size_t>(end - start), MADV_HUGEPAGE);
}

int fail(const std::exception& error, int status, const Strings& words) {
  log(std::string("error: ") + error.what());
  if (feeds_agent(words)) std::fputs(emit::failing_pipeline(error.what()).c_str(), stdout);
  return status;
}

}  // namespace
}  // namespace whittle::cli

int main(int argc, char** argv) {
  try {
    if (argc > 1 && std::string_view(argv[1]) == "record")
      whittle::cli::become_recorder({argv + 1, argv + argc});
    whittle::cli::widen_heap();
    whittle::cli::report_crashes({argv + 1, argv + argc});
    return whittle::cli::dispatch(argc, argv);
  } catch (const whittle::InputError& error) {
    return whittle::cli::fail(error, 2, {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return whittle::cli::fail(error, 1, {argv + 1, argv + argc});
  }
}
