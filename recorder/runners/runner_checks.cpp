// Checks a native runner's pruned run against its plan, which assumed that changed code leaves what
// it left before.
//
// An edit makes `Db.Opens` forget its lock file. The plan runs that case alone, and leaves out the
// later `Db.Locks`, which would now fail. No recording had that file, so the later cases run too.
// A new write to memory is gone with its process, so for that the whole program runs again.
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "runners/runner.h"

namespace whittle::recorder {
namespace {

constexpr const char* kSurprisedSuffix = ".surprised";

std::string mark_of_job() { return job_folder() + "/job" + kSurprisedSuffix; }

}  // namespace

bool Runner::job_has_new_file() { return access(mark_of_job().c_str(), F_OK) == 0; }

bool Runner::must_widen(std::vector<Case>& cases) const {
  const auto writer = std::ranges::find_if(cases, [](auto& test) {
    return (test.flags & kCaseSurprises) != 0 ||
           ((test.flags & kCaseWritesFirst) != 0 && !test.may_write);
  });
  const auto runs_somewhere = [](const Case& test) { return test.kept || test.selected; };
  if (writer == cases.end() || std::ranges::all_of(cases, runs_somewhere)) return false;
  std::fprintf(stderr,
               "whittle: running every test, since %s leaves state that it did not before\n",
               writer->id.c_str());
  for (Case& test : cases) test.kept = test.kept || !test.selected;
  return true;
}

void Runner::find_left_files(std::vector<Case>& cases) const {
  LeftFiles files(checkout_root(), job_folder());
  send_message(kCommandSetActivity, {'0' + (kIgnoreOpens | kIgnoreLooks)});
  for (auto test = cases.rbegin(); test != cases.rend(); ++test) {
    const uint64_t scope = in_one_process_ ? scope_of(*test) : whittle_test_scope(test->hash);
    const std::string list = job_folder() + kWordChangedFiles + std::to_string(scope);
    if (test->kept && access(list.c_str(), F_OK) == 0)
      test->left = files.of_test(text_of_file(list));
  }
  send_message(kCommandSetActivity, "0");
}

// A name often has the time in it.
std::string Runner::write_of(const Case& test, const LeftFile& file) const {
  std::string own = std::filesystem::path(file.path).filename();
  std::erase_if(own, [](char c) { return c >= '0' && c <= '9'; });
  return digest_of_text(digest_of(test) + (file.is_there ? " leaves " : " removes ") + own);
}

bool Runner::leaves_new_file(const Case& test) const {
  const auto is_new = [&](const LeftFile& file) {
    return !std::ranges::binary_search(expected_, value_of(write_of(test, file)));
  };
  return test.kept &&
         (std::ranges::any_of(test.left, is_new) ||
          (!in_one_process_ && access(mark_of(test, kSurprisedSuffix).c_str(), F_OK) == 0));
}

int Runner::run_checked(std::vector<Case>& cases, const Attempt& attempt) const {
  const int status = attempt(cases);
  find_left_files(cases);
  const auto writer = std::ranges::find_if(
      cases, [&](const Case& test) { return is_pruned_ && leaves_new_file(test); });
  if (writer != cases.end()) {
    // The runners that start later leave nothing out, and the one around this runs more too.
    std::ofstream(mark_of_job()).flush();
    if (ambient_ != 0) std::ofstream(outer_ + kSurprisedSuffix).flush();
    send_for_all_tests(kRecordSurprise, writer->id);
  }
  if (status != 0) return status;
  if (must_widen(cases)) return attempt(cases);
  const auto waits = [](const Case& test) { return !test.kept && !test.selected; };
  if (std::none_of(writer, cases.end(), waits)) return status;

  std::fprintf(stderr,
               "whittle: running the later tests, since %s changes a file that it did not before\n",
               writer->id.c_str());
  // The file is still there, so an earlier test might fail if it ran again.
  std::vector<Case> later = cases;
  for (Case& test : later) test.kept = false;
  const auto first = static_cast<size_t>(writer - cases.begin());
  for (size_t i = 0; i < cases.size(); ++i) {
    const bool is_undone = i >= first && !std::ranges::all_of(cases[i].left, &LeftFile::lasts);
    if ((i > first && waits(cases[i])) || is_undone || (cases[i].flags & kCaseLeavesState) != 0)
      keep(later, i);
  }
  const int second = attempt(later);
  for (size_t i = 0; i < cases.size(); ++i) {
    if (later[i].kept) cases[i] = later[i];
  }
  return second;
}

}  // namespace whittle::recorder
