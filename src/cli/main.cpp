#include <cstdio>

#include "base/console.h"
#include "cli/arguments.h"
#include "cli/crashes.h"
#include "job/audit.h"
#include "job/run.h"

int main(int argc, char** argv) {
  using namespace whittle;
  const Strings words(argv + 1, argv + argc);
  const ci::Platform* platform = cli::platform_fed(words);
  const auto failure = [platform](std::string_view error) {
    return platform != nullptr && platform->failure != nullptr ? platform->failure(error) : "";
  };
  const auto fail = [&](const std::exception& error, int status) {
    log(std::string("error: ") + error.what());
    std::fputs(failure(without_credentials(error.what())).c_str(), stdout);
    return status;
  };
  try {
    if (!words.empty() && words.front() == "record") job::record({words.begin() + 1, words.end()});
    if (!words.empty() && words.front() == "audit")
      return job::audit({words.begin() + 1, words.end()});
    cli::report_crashes(failure(cli::kCrash));
    return cli::dispatch(argc, argv);
  } catch (const InputError& error) {
    return fail(error, 2);
  } catch (const std::exception& error) {
    return fail(error, 1);
  }
}
