#include "job/await.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <thread>
#include <utility>

#include "base/console.h"
#include "base/http.h"
#include "base/process.h"

namespace whittle::job {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

milliseconds duration_of(const std::string& text, std::string_view flag) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const std::string unit = end;
  const double scale = unit.empty() || unit == "s" ? 1 : unit == "m" ? 60 : unit == "h" ? 3600 : -1;
  if (text.empty() || !is_digit(text.front()) || scale < 0 || number * scale > 1e7)
    throw InputError(fmt::format("{} takes a time such as 30s, 5m or 2h, not '{}'", flag, text));
  return milliseconds(static_cast<int64_t>(number * scale * 1000));
}

// What is still missing; "" if nothing is.
std::string missing(const AwaitOptions& options, Clock::time_point deadline) {
  for (size_t i = 0; i < options.urls.size(); ++i) {
    const std::string name = options.urls.size() == 1 ? "the URL" : fmt::format("URL {}", i + 1);
    const auto left = std::chrono::ceil<std::chrono::seconds>(deadline - Clock::now()).count();
    try {
      if (!has_content(options.urls[i], std::clamp<long>(left, 1, 60)))
        return name + " is missing or empty";
    } catch (const Error& error) {
      return name + " is not there: " + error.what();
    }
  }
  if (!options.command.empty()) {
    const auto status = status_of(options.command, deadline);
    if (!status) return "the command did not end";
    std::string said = fmt::format("the command exited with {}", *status);
    if (has(options.hopeless, *status)) throw Error("gave up: " + said);
    if (*status != 0) return said;
  }
  for (const std::string& file : options.files) {
    std::error_code error;
    if (fs::is_empty(file, error) || error) return file + " is missing or empty";
  }
  return "";
}

}  // namespace

int await(const AwaitOptions& options) {
  if (options.files.empty() && options.urls.empty() && options.command.empty())
    throw InputError("await needs --file, --url or a command after --");
  for (const std::string& url : options.urls) {
    if (!url.starts_with("http://") && !url.starts_with("https://"))
      throw InputError("--url takes an http:// or https:// URL");
  }
  const milliseconds interval =
      std::max(duration_of(options.interval, "--interval"), milliseconds(10));
  const auto deadline = Clock::now() + duration_of(options.timeout, "--timeout");
  for (std::string last;;) {
    // The last try, at the deadline, still gets a moment.
    const std::string cause =
        missing(options, std::max(deadline, Clock::now() + std::chrono::seconds(1)));
    if (cause.empty()) return 0;
    if (Clock::now() >= deadline)
      throw Error(fmt::format("gave up after {}: {}", options.timeout, cause));
    if (cause != std::exchange(last, cause)) log("waiting: " + cause);
    std::this_thread::sleep_until(std::min(Clock::now() + interval, deadline));
  }
}

}  // namespace whittle::job
