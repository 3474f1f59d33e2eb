#pragma once

#include <string>
#include <string_view>

namespace whittle {

// These throw Error, naming the file and the cause.
std::string read_file(const std::string& path, size_t limit = size_t{1} << 30U);
// Readers see the old content or all of the new, even after a crash. Makes the folder.
void write_file_atomically(const std::string& path, std::string_view bytes);

// A text file that the user named; `-` is stdin. Throws InputError.
std::string read_input(const std::string& file);

// "" if the variable is not set.
std::string environment(const char* name);

// A new folder in TMPDIR, which goes with this object. Throws Error.
struct ScratchFolder {
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::string path;
};

class FileDescriptor {
 public:
  // Throws Error.
  FileDescriptor(const std::string& path, int flags);
  ~FileDescriptor();
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;

  int get() const { return fd_; }

 private:
  int fd_;
};

}  // namespace whittle
