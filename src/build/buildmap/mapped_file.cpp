#include "build/buildmap/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/files.h"

namespace whittle::buildmap {

MappedFile::MappedFile(const std::string& path) {
  const FileDescriptor file(path, O_RDONLY | O_NONBLOCK);
  struct stat info {};
  if (fstat(file.get(), &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0)
    throw Error(path + " is empty or not a file");
  const auto size = static_cast<size_t>(info.st_size);
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) throw Error("cannot map " + path);
  bytes_ = {static_cast<const char*>(start), size};
}

MappedFile::~MappedFile() { munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

}  // namespace whittle::buildmap
