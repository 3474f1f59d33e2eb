#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"

namespace whittle {
namespace {

[[noreturn]] void fail(const std::string& path) {
  throw Error(path + ": " + std::generic_category().message(errno));
}

}  // namespace

FileDescriptor::FileDescriptor(const std::string& path, int flags)
    : fd_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (fd_ < 0) fail(path);
}

FileDescriptor::~FileDescriptor() { close(fd_); }

std::string read_file(const std::string& path, size_t limit) {
  const FileDescriptor file(path, O_RDONLY);
  struct stat info {};
  if (fstat(file.get(), &info) != 0) fail(path);
  if (static_cast<size_t>(info.st_size) > limit)
    throw TooLarge(over_limit_message(path + ": its size", limit));
  std::string bytes(static_cast<size_t>(info.st_size) + 1, '\0');
  size_t size = 0;
  while (size <= limit) {
    if (size == bytes.size()) bytes.resize(size * 2 + 4096);
    const ssize_t got = read(file.get(), bytes.data() + size, bytes.size() - size);
    if (got < 0 && errno != EINTR) fail(path);
    if (got == 0) {
      bytes.resize(size);
      return bytes;
    }
    size += static_cast<size_t>(std::max<ssize_t>(got, 0));
  }
  throw TooLarge(over_limit_message(path + ": its size", limit));
}

void write_file_atomically(const std::string& path, std::string_view bytes) {
  std::error_code ignored;  // open() reports a folder that could not be made
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  const std::string draft = path + ".tmp" + std::to_string(getpid());
  try {
    const FileDescriptor file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    while (!bytes.empty()) {
      const ssize_t put = write(file.get(), bytes.data(), bytes.size());
      if (put < 0 && errno != EINTR) fail(path);
      bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(put, 0)));
    }
    if (fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0) fail(path);
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
  // Or a power cut could keep a later rename and lose this one. Some file systems refuse.
  const int folder = open(join_path(parent_of(path), ".").c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

std::string read_input(const std::string& file) {
  try {
    return read_file(file, limits::kYamlBytes);
  } catch (const Error& error) {
    throw InputError(error.what());
  }
}

ScratchFolder::ScratchFolder() : path(std::filesystem::temp_directory_path() / "whittle-XXXXXX") {
  if (mkdtemp(path.data()) == nullptr) throw Error("cannot make the folder " + path);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace whittle
