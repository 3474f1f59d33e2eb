#include "evidence/http_store.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/path.h"
#include "base/tree.h"

namespace whittle::evidence {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestFile = size_t{256} << 20U;

// libcurl brings some thirty libraries with it, so only a run that needs it loads it.
template <class Function>
Function* curl(const char* name) {
  static void* const library = [] {
    void* found = dlopen("libcurl.so.4", RTLD_NOW);
    return found != nullptr ? found : dlopen("libcurl-gnutls.so.4", RTLD_NOW);
  }();
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw Error("an HTTP store needs libcurl, which is not installed");
  return reinterpret_cast<Function*>(function);
}

size_t take(char* data, size_t /*size*/, size_t count, void* body) {
  auto& bytes = *static_cast<std::string*>(body);
  return bytes.size() + count > kLargestFile ? 0 : (bytes.append(data, count), count);
}

// Errors never quote the URL, which may hold credentials.
std::optional<std::string> download(const std::string& url) {
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl<CURL*()>("curl_easy_init")(),
                                                      curl<void(CURL*)>("curl_easy_cleanup"));
  const auto set = [&](CURLoption option, auto value) {
    curl<CURLcode(CURL*, CURLoption, ...)>("curl_easy_setopt")(handle.get(), option, value);
  };
  std::string body;
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_WRITEFUNCTION, take);
  set(CURLOPT_WRITEDATA, &body);
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 5L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 10L);
  set(CURLOPT_LOW_SPEED_LIMIT, 1000L);
  set(CURLOPT_LOW_SPEED_TIME, 10L);
  set(CURLOPT_TIMEOUT, 60L);
  const CURLcode result = curl<CURLcode(CURL*)>("curl_easy_perform")(handle.get());
  if (result != CURLE_OK)
    throw Error(std::string("the download failed: ") +
                curl<const char*(CURLcode)>("curl_easy_strerror")(result));
  long status = 0;
  curl<CURLcode(CURL*, CURLINFO, ...)>("curl_easy_getinfo")(handle.get(), CURLINFO_RESPONSE_CODE,
                                                            &status);
  if (status == 404) return std::nullopt;
  if (status != 200) throw Error(fmt::format("the server answered {}", status));
  return body;
}

class HttpStore : public Store {
 public:
  HttpStore(std::string url, std::string cache) : url_(std::move(url)), cache_(std::move(cache)) {}

  std::optional<std::string> read(const std::string& name) const override {
    const bool cacheable = name != kIndexName && !cache_.empty();
    const auto is_whole = [&](std::string_view bytes) {
      return contains(name, fmt::format("-{:016x}.", stable_hash(bytes)));
    };
    if (auto kept = cacheable ? DiskTree(cache_).content(name) : std::nullopt;
        kept && is_whole(*kept))
      return kept;
    const size_t query = std::min(url_.find('?'), url_.size());
    const std::string folder = url_.substr(0, query);
    auto bytes = download(folder + (folder.ends_with('/') ? "" : "/") + name + url_.substr(query));
    if (cacheable && bytes && is_whole(*bytes)) keep(name, *bytes);
    return bytes;
  }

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
