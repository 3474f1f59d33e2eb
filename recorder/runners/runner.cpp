#include "runners/runner.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "format.h"
#include "log_layout.h"
#include "supervisor.h"

namespace whittle::recorder {
namespace {

constexpr const char* kDividedSuffix = ".divided";

// Lines of a word and its text, as `whittle run` writes them.
std::map<std::string, std::string> read_plan() {
  std::map<std::string, std::string> plan;
  std::istringstream lines(text_of_file(job_folder() + "/plan"));
  for (std::string word, text; lines >> word && std::getline(lines, text);)
    plan[word] = text.substr(text.empty() ? 0 : 1);
  return plan;
}

std::set<std::string> digests_in(const std::string& joined) {
  std::set<std::string> digests;
  for (size_t at = 0; at < joined.size(); at += 16) digests.insert(joined.substr(at, 16));
  return digests;
}

// As whittle_share.py does. The cases of a suite that the plan does not know stay together.
void deal(std::map<std::string, std::string>& plan, std::vector<Case>& cases) {
  uint64_t index = 0;
  uint64_t jobs = 0;
  if (!(std::istringstream(plan["share"]) >> index >> jobs)) return;
  const auto own = digests_in(plan["own"]);
  const auto others = digests_in(plan["others"]);
  const auto everywhere = digests_in(plan["everywhere"]);
  for (Case& test : cases) {
    const std::string name = digest_of_text(test.id);
    const uint64_t hash =
        std::stoull(test.suite.empty() ? name : digest_of_text(test.suite), nullptr, 16);
    test.everywhere = everywhere.contains(name);
    test.elsewhere =
        !test.everywhere && !own.contains(name) && (others.contains(name) || hash % jobs != index);
  }
}

Words words_of(char** list) {
  Words words;
  while (*list != nullptr) words.emplace_back(*list++);
  return words;
}

}  // namespace

void keep(std::vector<Case>& cases, size_t first) {
  for (std::vector<size_t> pending{first}; !pending.empty();) {
    Case& test = cases[pending.back()];
    pending.pop_back();
    if (std::exchange(test.kept, true)) continue;
    pending.insert(pending.end(), test.needs.begin(), test.needs.end());
    pending.insert(pending.end(), test.brings.begin(), test.brings.end());
  }
}

Runner::Runner(const char* kind, char** words)
    : program(words[0]),
      name(words[1]),
      arguments(words_of(words + 2)),
      scratch(job_folder() + "/" + kind + std::to_string(getpid())),
      kind_(kind) {
  const char* scope = std::getenv(WHITTLE_SCOPE_VARIABLE);
  const char* outer_run = std::getenv(WHITTLE_RUN_VARIABLE);
  if (scope == nullptr || outer_run == nullptr) return;
  ambient_ = std::strtoull(scope, nullptr, 10);
  outer_ = std::string(outer_run) + "." + scope;
  std::ifstream(outer_) >> outer_test_ >> may_leave_out_ >> may_deal_;
}

std::string Runner::path() const { return std::filesystem::absolute(program).lexically_normal(); }

std::string Runner::digest_of(const Case& test) const {
  return digest_of_text(test.id + " " + test.definition + outer_test_);
}

// Two runs of a job share one only where they run the same test.
uint64_t Runner::scope_of(const Case& test) const {
  return whittle_test_scope(whittle_add_word(ambient_ + number_, digest_of(test).c_str()));
}

void Runner::exec(const Words& own_arguments, const char* role) const {
  std::vector<char*> argv{const_cast<char*>(name.c_str())};
  for (const std::string& word : own_arguments) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  setenv(WHITTLE_RUNNER_VARIABLE, role, 1);
  setenv(WHITTLE_RUN_VARIABLE, scratch.c_str(), 1);
  execv(program.c_str(), argv.data());
  std::fprintf(stderr, "whittle-record: cannot run %s: %s\n", name.c_str(), std::strerror(errno));
  _exit(126);
}

void Runner::exec_unmodified() const { exec(arguments, "plain"); }

int Runner::write_output(const Words& own_arguments) const {
  const std::string file = scratch + ".out";
  const pid_t child = fork();
  if (child == 0) {
    dup2(open("/dev/null", O_RDWR), STDIN_FILENO);
    dup2(STDIN_FILENO, STDERR_FILENO);
    if (dup2(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666), STDOUT_FILENO) < 0) _exit(1);
    exec(own_arguments, kind_);
  }
  int status = 1;
  return child > 0 && waitpid(child, &status, 0) == child ? status : 1;
}

std::optional<std::string> Runner::output_with(const Words& own_arguments) const {
  if (write_output(own_arguments) != 0) return std::nullopt;
  return text_of_file(scratch + ".out");
}

std::string Runner::any_output_with(const Words& own_arguments) const {
  const int status = write_output(own_arguments);
  return WIFEXITED(status) ? text_of_file(scratch + ".out") : "";
}

size_t Runner::choose(std::vector<Case>& cases, bool is_dealt) {
  auto plan = read_plan();
  if (ambient_ == 0) {
    number_ = send_message(kCommandNumberRunner);
    send_for_all_tests(kRecordRunner, kWordStarted + std::string("\t") + std::to_string(number_));
    may_leave_out_ = !plan.contains("runners") || number_ <= std::atoll(plan["runners"].c_str());
  }
  is_pruned_ = !plan["leave_out"].empty();
  if (job_has_new_file()) may_leave_out_ = false;
  if (may_deal_ && !is_dealt) deal(plan, cases);
  const auto leave_out = digests_in(may_leave_out_ ? plan["leave_out"] : "");
  const auto for_any = digests_in(plan["leave_state"]);
  const auto for_its_own = digests_in(plan["leave_state_in_file"]);
  const auto writers = digests_in(plan["writers"]);
  const auto touched = digests_in(plan["touched"]);
  for (const std::string& write : digests_in(plan["expected"]))
    expected_.push_back(value_of(write));
  std::ranges::sort(expected_);
  for (Case& test : cases) test.kept = false;
  bool any_runs = false;
  for (const bool for_state : {false, true}) {
    for (size_t i = 0; i < cases.size(); ++i) {
      const std::string digest = digest_of(cases[i]);
      cases[i].may_write = leave_out.empty() || writers.contains(digest);
      cases[i].selected = !leave_out.contains(digest);
      cases[i].touched = touched.contains(digest);
      // Another test of the outer runner may read its files.
      const bool runs = for_state ? (any_runs && for_its_own.contains(digest)) ||
                                        ((any_runs || ambient_ != 0) && for_any.contains(digest))
                                  : cases[i].selected && !cases[i].elsewhere;
      if (!runs) continue;
      keep(cases, i);
      any_runs = true;
    }
  }
  return static_cast<size_t>(
      std::count_if(cases.begin(), cases.end(), [](auto& test) { return !test.kept; }));
}

int Runner::run_with(const Words& own_arguments) const {
  const auto ending = supervise([&] { exec(own_arguments, kind_); });
  if (!ending) exec_unmodified();
  return ending->status;
}

void Runner::announce_programs(const std::vector<Case>& cases,
                               const std::vector<bool>& divisible) const {
  for (size_t i = 0; i < cases.size(); ++i) {
    if (!cases[i].kept) continue;
    std::ofstream(job_folder() + "/" + std::to_string(whittle_test_scope(cases[i].hash))).flush();
    if (divisible[i])
      std::ofstream(mark_of(cases[i], ""))
          << digest_of(cases[i]) << ' ' << may_leave_out_ << ' ' << cases[i].everywhere;
  }
}

std::string Runner::mark_of(const Case& test, const char* suffix) const {
  return scratch + "." + std::to_string(whittle_test_scope(test.hash) | 1U) + suffix;
}

void Runner::find_divided(std::vector<Case>& cases) const {
  for (Case& test : cases)
    test.whole = !test.kept || access(mark_of(test, kDividedSuffix).c_str(), F_OK) != 0;
}

void Runner::announce(const std::vector<Case>& cases) const {
  in_one_process_ = true;
  std::vector<WhittleCase> rows;
  rows.reserve(cases.size());
  for (const Case& test : cases)
    rows.push_back(
        {test.hash, scope_of(test), scope_of({test.suite, "suite " + test.definition}) | 1U,
         (test.kept ? 0U : uint64_t{kCaseLeftOut}) | (test.touched ? uint64_t{kCaseIsChecked} : 0U),
         0, value_of(digest_of(test))});
  for (size_t i = rows.size(), next = i; i-- > 0;) {
    if (!cases[i].kept) continue;
    if (next == rows.size() || rows[next].suite != rows[i].suite) rows[i].flags |= kCaseEndsSuite;
    next = i;
  }
  std::ranges::sort(rows, {}, &WhittleCase::hash);
  WhittleCases head{ambient_, rows.size(), {}, 0, expected_.size()};
  checkout_root().copy(head.root, sizeof head.root - 1);
  // A process of the last run may still have the old one mapped.
  unlink((scratch + WHITTLE_CASES_SUFFIX).c_str());
  std::ofstream(scratch + WHITTLE_CASES_SUFFIX, std::ios::binary)
      .write(reinterpret_cast<const char*>(&head), sizeof head)
      .write(reinterpret_cast<const char*>(rows.data()),
             static_cast<std::streamsize>(rows.size() * sizeof(WhittleCase)))
      .write(reinterpret_cast<const char*>(expected_.data()),
             static_cast<std::streamsize>(expected_.size() * sizeof(uint64_t)));
}

int Runner::run_cases(const Words& own_arguments, std::vector<Case>& cases) const {
  announce(cases);
  const int status = run_with(own_arguments);
  const std::string table = text_of_file(scratch + WHITTLE_CASES_SUFFIX);
  std::map<uint64_t, WhittleCase> rows;
  for (size_t at = sizeof(WhittleCases);
       at + sizeof(WhittleCase) + expected_.size() * sizeof(uint64_t) <= table.size();
       at += sizeof(WhittleCase)) {
    WhittleCase row{};
    std::memcpy(&row, table.data() + at, sizeof row);
    rows.emplace(row.hash, row);
  }
  for (Case& test : cases) {
    test.flags = rows[test.hash].flags;
    test.seconds = static_cast<double>(rows[test.hash].microseconds) / 1e6;
  }
  return status;
}

std::vector<uint64_t> Runner::own_scopes(const std::vector<Case>& cases) const {
  std::map<uint64_t, size_t> sharers;
  std::vector<uint64_t> scopes;
  scopes.reserve(cases.size());
  for (const Case& test : cases) {
    if (in_one_process_) {
      scopes.push_back(scope_of(test));
      continue;
    }
    const uint64_t shared = whittle_test_scope(test.hash);
    // The same command may be another test in another run of the job.
    const bool first =
        sharers[shared]++ == 0 &&
        mkfifo((job_folder() + "/" + std::to_string(shared) + ".owned").c_str(), 0666) == 0;
    scopes.push_back(
        first ? shared
              : whittle_test_scope(test.hash +
                                   ((uint64_t{1} << 24U) * number_ + scopes.size() + 1) * 16));
  }
  return scopes;
}

void Runner::report(const std::vector<Case>& cases, bool complete) const {
  const std::vector<uint64_t> scopes = own_scopes(cases);
  const auto follow = [](uint64_t scope) {
    send_message(kRecordFollows, std::to_string(scope & ~uint64_t{1}));
    send_message(kRecordFollows, std::to_string(scope | 1U));
  };
  // Its outer test then stands as it is, and the cases are new.
  if (ambient_ != 0 && !complete) return;
  for (size_t i = 0; i < cases.size(); ++i) {
    const Case& test = cases[i];
    const uint64_t shared = in_one_process_ ? scopes[i] : whittle_test_scope(test.hash);
    if (test.kept) {
      send_message(kCommandSetScope, std::to_string(test.whole ? scopes[i] : shared | 1U));
      follow(shared);
      if (ambient_ != 0) follow(ambient_);
      for (const size_t other : test.needs)
        send_message(kRecordFollows, std::to_string(scopes[other]));
      for (const std::string& file : test.files) (void)access(file.c_str(), F_OK);
      for (const LeftFile& file : test.left) {
        send_message(kRecordExpected, write_of(test, file) + "\t");
        if (!file.is_there) send_message(kRecordAltered, file.path);
        if (file.is_there && file.renamed) send_message(kRecordCreated, file.path);
      }
      send_message(kCommandSetScope, std::to_string(ambient_));
    }
    if ((test.flags & kCaseWritesFirst) != 0 && !test.may_write)
      send_for_all_tests(kRecordSurprise, test.id);
    if (!test.whole) {
      send_for_all_tests(kRecordDivided, test.id);
      continue;
    }
    const int leaves = (test.flags & kCaseLeavesState) != 0 ? kLeavesForItsFile : kLeavesNothing;
    send_for_all_tests(kRecordTest, digest_of(test) + " " +
                                        std::to_string(test.kept ? scopes[i] : 0) + " " +
                                        (test.kept        ? test.outcome
                                         : test.elsewhere ? kWordElsewhere
                                                          : kWordLeftOut) +
                                        " " + std::to_string(std::lround(test.seconds * 1000)) +
                                        " " + std::to_string(leaves) + "\t" + test.id);
  }
  if (ambient_ != 0) {
    std::ofstream(outer_ + kDividedSuffix).flush();
  } else if (complete) {
    send_for_all_tests(kRecordRunner, kWordEnded + std::string("\t") + std::to_string(number_));
  }
}

std::optional<int> run_runner(const std::string& flag, char** words) {
#define RUNNER(folder, name) \
  if (flag == "--" name) return run_##folder(Runner(name, words));
#include "runners/runners.def"
#undef RUNNER
  return std::nullopt;
}

}  // namespace whittle::recorder
