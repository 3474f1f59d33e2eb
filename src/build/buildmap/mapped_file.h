#pragma once

#include <string>
#include <string_view>

namespace whittle::buildmap {

// A file's bytes, read only where they are touched. Throws Error.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace whittle::buildmap
