#pragma once

#include "base/path.h"
#include "base/tree.h"

namespace whittle::test {

// For the tests that cannot wait for git.
class FilesInMemory : public Tree {
 public:
  explicit FilesInMemory(std::map<std::string, std::string, std::less<>> files)
      : files_(std::move(files)) {}
  EntryKind kind(std::string_view path) const override {
    return files_.contains(path) ? EntryKind::File
           : files(path).empty() ? EntryKind::None
                                 : EntryKind::Folder;
  }
  std::optional<std::string> content(std::string_view path, size_t /*limit*/) const override {
    const auto found = files_.find(path);
    return found == files_.end() ? std::nullopt : std::optional(found->second);
  }
  void walk(std::string_view folder, const Visitor& visit) const override {
    for (const auto& [path, text] : files_) {
      if (is_below(path, folder)) visit(path, EntryKind::File);
    }
  }

 private:
  std::map<std::string, std::string, std::less<>> files_;
};

}  // namespace whittle::test
