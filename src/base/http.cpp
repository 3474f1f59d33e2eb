#include "base/http.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace whittle {
namespace {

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

struct Body {
  size_t limit;
  std::string bytes{};
  bool over = false;
};

size_t take(char* data, size_t /*size*/, size_t count, void* to) {
  Body& body = *static_cast<Body*>(to);
  body.over = body.bytes.size() + count > body.limit;
  if (body.over) return 0;
  body.bytes.append(data, count);
  return count;
}

// False if the server answers 404. Stops once the body is over its limit.
bool fetch(const std::string& url, long seconds, Body& body) {
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl<CURL*()>("curl_easy_init")(),
                                                      curl<void(CURL*)>("curl_easy_cleanup"));
  const auto set = [&](CURLoption option, auto value) {
    curl<CURLcode(CURL*, CURLoption, ...)>("curl_easy_setopt")(handle.get(), option, value);
  };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_WRITEFUNCTION, take);
  set(CURLOPT_WRITEDATA, &body);
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 5L);
  // CURLOPT_REDIR_PROTOCOLS, by its number: the name is deprecated, and its successor needs 7.85.
  set(static_cast<CURLoption>(182),
      url.starts_with("https:") ? long{CURLPROTO_HTTPS} : long{CURLPROTO_HTTP | CURLPROTO_HTTPS});
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 10L);
  set(CURLOPT_LOW_SPEED_LIMIT, 1000L);
  set(CURLOPT_LOW_SPEED_TIME, 10L);
  set(CURLOPT_TIMEOUT, seconds);
  const CURLcode result = curl<CURLcode(CURL*)>("curl_easy_perform")(handle.get());
  if (result != CURLE_OK && !body.over)
    throw Error(std::string("the download failed: ") +
                curl<const char*(CURLcode)>("curl_easy_strerror")(result));
  long status = 0;
  curl<CURLcode(CURL*, CURLINFO, ...)>("curl_easy_getinfo")(handle.get(), CURLINFO_RESPONSE_CODE,
                                                            &status);
  if (status == 404) return false;
  if (status != 200) throw Error(fmt::format("the server answered {}", status));
  return true;
}

}  // namespace

std::optional<std::string> download(const std::string& url, size_t limit) {
  Body body{limit};
  if (!fetch(url, 60, body)) return std::nullopt;
  if (body.over) throw TooLarge(over_limit_message("a download's size", limit));
  return std::move(body.bytes);
}

bool has_content(const std::string& url, long seconds) {
  Body body{0};
  return fetch(url, seconds, body) && body.over;
}

}  // namespace whittle
