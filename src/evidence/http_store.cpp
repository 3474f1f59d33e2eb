#include "evidence/http_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/http.h"
#include "base/path.h"
#include "base/tree.h"

namespace whittle::evidence {
namespace {

namespace fs = std::filesystem;

class HttpStore : public Store {
 public:
  HttpStore(std::string url, std::string cache) : url_(std::move(url)), cache_(std::move(cache)) {}

  std::optional<std::string> read(const std::string& name, size_t limit) const override {
    const bool cacheable = name != kIndexName && !cache_.empty();
    const auto is_whole = [&](std::string_view bytes) {
      return contains(name, fmt::format("-{:016x}.", stable_hash(bytes)));
    };
    if (auto kept = cacheable ? DiskTree(cache_).content(name, limit) : std::nullopt;
        kept && is_whole(*kept))
      return kept;
    const size_t query = std::min(url_.find('?'), url_.size());
    const std::string folder = url_.substr(0, query);
    auto bytes =
        download(folder + (folder.ends_with('/') ? "" : "/") + name + url_.substr(query), limit);
    if (cacheable && bytes && is_whole(*bytes)) keep(name, *bytes);
    return bytes;
  }

  Strings names() const override { return {}; }

  void update(const std::function<Update()>& /*make*/) override {
    throw Error("an HTTP store is read-only; publish to a directory and sync that");
  }

 private:
  void keep(const std::string& name, std::string_view bytes) const {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(cache_, ignored)) {
      const bool old = entry.last_write_time(ignored) <
                       fs::file_time_type::clock::now() - std::chrono::hours(24 * 7);
      if (old && entry.path().extension() == ".evidence") fs::remove(entry.path(), ignored);
    }
    try {
      write_file_atomically(join_path(cache_, name), bytes);
    } catch (const Error&) {
      return;  // a cache that cannot be written only costs time
    }
  }

  std::string url_;
  std::string cache_;
};

}  // namespace

std::unique_ptr<Store> http_store(std::string url, std::string cache) {
  return std::make_unique<HttpStore>(std::move(url), std::move(cache));
}

}  // namespace whittle::evidence
