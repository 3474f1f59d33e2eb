#pragma once

#include "support/sandbox.h"

namespace whittle::test {

// A repository whose one step runs pytest with `tests: true`, recorded once in full. Tests go by
// the last parts of their ids. It always has test_aside, which runs first and shares nothing.
class PytestProject : public Sandbox {
 public:
  struct Run {
    int status = 0;
    Keys passed{};
    Keys failed{};
    std::string output{};
  };

  // PYTEST in `command` stands for pytest.
  PytestProject(const std::string& python, const Files& files,
                const std::string& command = "PYTEST");

  // The recorded tests that the change from `base` to HEAD selects; none if the step is skipped.
  Keys selected() const;
  // The same for a change that is then taken back.
  Keys selects(const Files& files) const;
  Keys selects(const std::string& path, const std::string& from, const std::string& to) const;

  // Runs the step for the change from `base` to HEAD, as a pull request's build does.
  Run build(const std::string& flags = "") const;
  // As main's build does: recorded and collected. HEAD is then the base.
  Run merge(const std::string& flags = "");
  // Runs a shell command that starts pytest.
  Run tally(const std::string& script) const;

  std::string command;
  Run first;

 private:
  Run run_step(const std::string& generate, const std::string& record) const;
};

// A module of one-line functions, each written as "name(arguments): statement; statement".
std::string functions(const Strings& lines);

// `library` is lib/shop.py, and `tests` is tests/test_shop.py. Both have lib/sums.py, with one()
// and two(). The last test, in a file of its own, shares nothing with them.
PytestProject with_bystander(const std::string& python, const std::string& library,
                             const std::string& tests, const std::string& command = "PYTEST");

}  // namespace whittle::test
