#include "base/http.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <memory>

#include "base/error.h"

namespace whittle {
namespace {

constexpr size_t kLargestFile = size_t{256} << 20U;

// libcurl brings some thirty libraries with it, so only a run that needs it loads it.
template <class Function>
Function* curl(const char* name) {
  static void* const library = [] {
    void* found = dlopen("libcurl.so.4", RTLD_NOW);
    return found != nullptr ? found : dlopen("libcurl-gnutls.so.4", RTLD_NOW);
  }();
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw Error("a URL needs libcurl, which is not installed");
  return reinterpret_cast<Function*>(function);
}

size_t take_first(char* data, size_t /*size*/, size_t count, void* body) {
  static_cast<std::string*>(body)->append(data, count);
  return 0;
}

size_t take_all(char* data, size_t /*size*/, size_t count, void* body) {
  auto& bytes = *static_cast<std::string*>(body);
  return bytes.size() + count > kLargestFile ? 0 : (bytes.append(data, count), count);
}

std::optional<std::string> fetch(const std::string& url, decltype(take_all)* take, long seconds) {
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
  set(CURLOPT_TIMEOUT, seconds);
  const CURLcode result = curl<CURLcode(CURL*)>("curl_easy_perform")(handle.get());
  if (result != CURLE_OK && !(result == CURLE_WRITE_ERROR && take == take_first))
    throw Error(std::string("the download failed: ") +
                curl<const char*(CURLcode)>("curl_easy_strerror")(result));
  long status = 0;
  curl<CURLcode(CURL*, CURLINFO, ...)>("curl_easy_getinfo")(handle.get(), CURLINFO_RESPONSE_CODE,
                                                            &status);
  if (status == 404) return std::nullopt;
  if (status != 200) throw Error(fmt::format("the server answered {}", status));
  return body;
}

}  // namespace

std::optional<std::string> download(const std::string& url) { return fetch(url, take_all, 60); }

bool has_content(const std::string& url, long seconds) {
  return !fetch(url, take_first, seconds).value_or("").empty();
}

}  // namespace whittle
