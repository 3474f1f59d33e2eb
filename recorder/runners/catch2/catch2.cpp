// Lists a Catch2 program's cases, and runs it with its own arguments. hooks.c leaves cases out.
//
// A listing with the user's arguments would go through the user's reporter, and into its file. So
// every case is listed, and those whose turn never comes are forgotten afterwards.
#include <algorithm>
#include <set>
#include <sstream>

#include "log_layout.h"
#include "runners/runner.h"
#include "supervisor.h"

namespace whittle::recorder {
namespace {

bool runs_no_case(const std::string& word) {
  return word.starts_with("--list") || word == "--libidentify" || word == "--help" ||
         word == "-h" || word == "-?" || word == "-l" || word == "-t";
}

// The files of `--out FILE`, and of version 3's `--reporter junit::out=FILE`.
Words catch2_reports(const Words& words) {
  Words files;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const size_t mark = word.find("::out=");
    if ((word == "-o" || word == "--out") && i + 1 < words.size()) {
      files.push_back(words[i + 1]);
    } else if (mark != std::string::npos) {
      files.push_back(word.substr(mark + 6, word.find("::", mark + 6) - mark - 6));
    } else if (const size_t value = word.find_first_of("=: ");
               value != std::string::npos &&
               (word.starts_with("-o") || word.starts_with("--out"))) {
      files.push_back(word.substr(value + 1));
    }
  }
  return files;
}

// One name a line. Each version refuses the other's flags, and version 2 exits with the count.
std::vector<Case> catch2_cases(const Runner& runner) {
  std::string listing = runner.any_output_with({"--list-test-names-only", "*", ",[.]"});
  if (listing.find('\n') == std::string::npos)
    listing = runner.any_output_with({"--list-tests", "--verbosity", "quiet", "*", ",[.]"});
  std::string definition = runner.path();
  for (const std::string& word : runner.arguments) definition += " " + word;
  std::vector<Case> cases;
  std::set<std::string> names;
  std::istringstream lines(listing);
  for (std::string name; std::getline(lines, name);) {
    if (name.starts_with("\"#") && name.ends_with('"')) name = name.substr(1, name.size() - 2);
    if (!name.empty() && names.insert(name).second)
      cases.push_back({name, definition, whittle_add_word(0, name.c_str())});
  }
  return cases;
}

}  // namespace

int run_catch2(Runner runner) {
  if (std::ranges::any_of(runner.arguments, runs_no_case)) runner.exec_unmodified();
  runner.announce({});
  std::vector<Case> cases = catch2_cases(runner);
  if (cases.empty()) runner.exec_unmodified();
  size_t left_out = runner.choose(cases);
  if (left_out > 0)
    std::fprintf(stderr, "whittle: leaving out %zu of %zu tests\n", left_out, cases.size());
  const int status = runner.run_checked(
      cases, [&](std::vector<Case>& wanted) { return runner.run_cases(runner.arguments, wanted); });
  for (const std::string& file : catch2_reports(runner.arguments)) text_of_report(file);
  std::erase_if(cases, [](const Case& test) { return (test.flags & kCaseStarted) == 0; });
  bool blamed = status == 0;
  for (Case& test : cases) {
    test.outcome = (test.flags & kCaseFailed) != 0   ? kWordFailed
                   : (test.flags & kCasePassed) != 0 ? kWordPassed
                                                     : kWordSkipped;
    blamed = blamed || (WIFEXITED(status) && (test.flags & kCaseFailed) != 0);
  }
  runner.report(cases, blamed);
  return end_as(status);
}

}  // namespace whittle::recorder
