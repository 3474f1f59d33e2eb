#include "evidence/directory_store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/path.h"

namespace whittle::evidence {
namespace {

namespace fs = std::filesystem;

class DirectoryStore : public Store {
 public:
  explicit DirectoryStore(std::string folder) : folder_(std::move(folder)) {}

  std::optional<std::string> read(const std::string& name, size_t limit) const override {
    std::error_code error;
    const std::string path = join_path(folder_, name);
    if (!fs::exists(path, error) && !error) return std::nullopt;
    // A pipe would never answer.
    if (!error && !fs::is_regular_file(path, error)) throw Error(path + " is not a file");
    return read_file(path, limit);
  }

  Strings names() const override {
    Strings all;
    for (const auto& entry : fs::directory_iterator(folder_))
      all.push_back(entry.path().filename().string());
    std::sort(all.begin(), all.end());
    return all;
  }

  void update(const std::function<Update()>& make) override {
    std::error_code ignored;  // opening the folder reports one that could not be made
    fs::create_directories(folder_, ignored);
    const FileDescriptor lock(folder_, O_RDONLY | O_DIRECTORY);
    if (flock(lock.get(), LOCK_EX) != 0) throw Error("cannot lock " + folder_);
    const Update update = make();
    for (const auto& [name, bytes] : update.data)
      write_file_atomically(join_path(folder_, name), bytes);
    write_file_atomically(join_path(folder_, kIndexName), update.index);
    for (const std::string& name : names()) {
      const bool ours = name.ends_with(".evidence") || contains(name, ".evidence.tmp") ||
                        name.starts_with("latest.tmp");
      if (ours && !has(update.keep, name)) fs::remove(join_path(folder_, name), ignored);
    }
  }

 private:
  std::string folder_;
};

}  // namespace

std::unique_ptr<Store> directory_store(std::string folder) {
  return std::make_unique<DirectoryStore>(std::move(folder));
}

}  // namespace whittle::evidence
