#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <system_error>

#include "base/error.h"

namespace whittle {
namespace {

std::vector<char*> pointers_to(const Strings& argv) {
  std::vector<char*> pointers;
  for (const std::string& word : argv) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

volatile std::sig_atomic_t foreground_child = 0;

void pass_on(int signal) { kill(foreground_child, signal); }

// False if the time ran out first.
bool drain(std::array<pollfd, 2> pipes, std::array<std::string, 2>& texts, int seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  std::array<char, 16384> buffer{};
  while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    if (poll(pipes.data(), pipes.size(), 500) <= 0) continue;
    for (size_t i = 0; i < pipes.size(); ++i) {
      if (pipes[i].revents == 0) continue;
      const ssize_t got = read(pipes[i].fd, buffer.data(), buffer.size());
      if (got > 0) texts[i].append(buffer.data(), static_cast<size_t>(got));
      if (got == 0 || (got < 0 && errno != EINTR)) pipes[i].fd = -1;
    }
  }
  return true;
}

}  // namespace

void become(const Strings& argv) {
  execvp(argv.at(0).c_str(), pointers_to(argv).data());
  throw Error("cannot run " + argv[0] + ": " + std::generic_category().message(errno));
}

int descriptor_holding(std::string_view bytes) {
  const int fd = memfd_create("whittle", 0);
  if (fd < 0 || write(fd, bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size()))
    throw Error("cannot write to memory: " + std::generic_category().message(errno));
  return fd;
}

int status_in_foreground(const Strings& argv) {
  pid_t child = 0;
  if (const int failure = posix_spawnp(&child, argv.at(0).c_str(), nullptr, nullptr,
                                       pointers_to(argv).data(), environ))
    throw Error("cannot run " + argv[0] + ": " + std::generic_category().message(failure));
  // The terminal sends it to the child too, which decides what follows.
  const auto on_interrupt = std::signal(SIGINT, SIG_IGN);
  foreground_child = child;
  const auto on_termination = std::signal(SIGTERM, pass_on);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_termination);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string own_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().string();
}

std::optional<int> status_of(const Strings& argv, std::chrono::steady_clock::time_point deadline) {
  // In a group of its own, so that all that it starts can be stopped.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, argv.at(0).c_str(), nullptr, &attributes,
                                   pointers_to(argv).data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (failure != 0)
    throw Error("cannot run " + argv[0] + ": " + std::generic_category().message(failure));
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) {
      kill(-child, SIGKILL);
      waitpid(child, &status, 0);
      return std::nullopt;
    }
    poll(nullptr, 0, 10);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string output_of(const Strings& argv, const std::string& folder, int seconds) {
  // posix_spawn() can change the folder only since glibc 2.29.
  Strings words{"/bin/sh", "-c", R"(CDPATH= cd -P -- "$0" && exec "$@")", folder};
  words.insert(words.end(), argv.begin(), argv.end());
  std::vector<char*> pointers = pointers_to(words);
  std::array<int, 2> out{};
  std::array<int, 2> err{};
  if (pipe2(out.data(), O_CLOEXEC) != 0 || pipe2(err.data(), O_CLOEXEC) != 0)
    throw Error("cannot make a pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err[1], STDERR_FILENO);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(out[1]);
  close(err[1]);
  std::array<std::string, 2> texts;
  const bool in_time =
      drain({pollfd{out[0], POLLIN, 0}, pollfd{err[0], POLLIN, 0}}, texts, seconds);
  close(out[0]);
  close(err[0]);
  if (failure != 0)
    throw Error("cannot run " + argv[0] + ": " + std::generic_category().message(failure));
  if (!in_time) kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  if (!in_time) throw Error(argv[0] + " ran for over " + std::to_string(seconds) + " seconds");
  const std::string_view said = trim(texts[1]);
  if (status != 0)
    throw Error(argv[0] + " failed: " +
                std::string(said.substr(said.size() - std::min<size_t>(said.size(), 300))));
  return std::move(texts[0]);
}

}  // namespace whittle
