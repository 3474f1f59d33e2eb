// What the builds have cost and saved, week by week. Each generation carries on that of the one
// before it, so it outlasts them.
#pragma once

#include <cstdint>
#include <map>

#include "base/text.h"

namespace whittle::evidence {

struct Week {
  // In milliseconds of the recorded steps' jobs.
  struct Time {
    uint64_t run = 0;
    uint64_t full = 0;  // if every step and test had run

    uint64_t saved() const { return full > run ? full - run : 0; }
  };
  struct Cause {
    uint64_t milliseconds = 0;
    std::map<std::string, uint64_t> paths{};  // the costliest few
  };

  uint64_t builds = 0;
  Time of_builds{};  // on a trusted branch, as they really ran
  uint64_t commits = 0;
  Time of_changes{};  // each commit as its pull request, by the evidence that there was
  std::map<std::string, Cause> causes{};        // of `of_changes.run`, by code
  std::map<std::string, std::string> misses{};  // the account of each, by its step and commit
  std::map<std::string, uint64_t> flaky{};      // how often each step or "step: test" was
};

using Ledger = std::map<int64_t, Week>;  // by the start of Monday, in seconds

// The week of that time. The oldest weeks make room for it.
Week& week_of(Ledger& ledger, int64_t time);

// The sums of the weeks that end after that time.
Week sum_of(const Ledger& ledger, int64_t since = 0);

std::string encode_ledger(const Ledger& ledger);
// Throws Error.
Ledger decode_ledger(std::string_view text);

}  // namespace whittle::evidence
