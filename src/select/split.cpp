// Deals a step's tests to its jobs, by what the recording says of them.
//
// `test_make` writes a file that `test_use` reads, so the two are one piece of 0.8 s. With `test_a`
// of 0.5 s and `test_b` of 0.4 s, two jobs get the pair and the other two. A pull request that
// selects only the pair gets one job, since that is no longer than a job of the full build.
#include "select/split.h"

#include <cmath>
#include <numeric>

#include "select/balance.h"
#include "select/tests.h"

namespace whittle::select {
namespace {

using evidence::Fact;
using evidence::job_digest;
using evidence::Leaves;

// Rough chances that a test fails, which serve only to put files in order.
constexpr double kOfEditedFile = 0.5;
constexpr double kOfOnlyUser = 0.3;  // of edited code. With n users, each has 1 / sqrt(n) of it
constexpr double kIfOnlyPossible = 0.05;  // times that, if it may not use the edit at all
constexpr double kMillisecondsToStartFile = 20;

// For GoogleTest it is the suite.
std::string_view file_of(std::string_view id) {
  return id.substr(0, contains(id, "::") ? id.find("::") : id.find('.'));
}

class Dealer {
 public:
  Dealer(const Inputs& inputs, const TestChoice& choice)
      : inputs_(inputs),
        facts_(choice.evidence->facts),
        choice_(choice),
        ids_(choice.evidence->ids_of_tests(choice.recording)),
        leaders_(ids_.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    // A job knows a test by its id alone.
    std::unordered_map<std::string_view, size_t> by_id;
    for (size_t test = 0; test < ids_.size(); ++test)
      tie(by_id.try_emplace(ids_[test], test).first->second, test);
    for (const auto& row : facts_.names(Fact::Tied, "")) {
      const std::vector<size_t> tests =
          tests_with(facts_, choice.recording, facts_.who(row)).members();
      for (const size_t test : tests) tie(tests.front(), test);
    }
    for (size_t test = 0; test < ids_.size(); ++test) leaders_[test] = leader_of(test);
  }

  // `left_out` are the tests that cost nothing.
  void deal(const TestSet& left_out, bool may_shrink, Deal& deal) const {
    const bool is_uneven = add_everywhere(evidence::kUneven, deal);
    add_everywhere(evidence::kDivided, deal);
    std::map<size_t, size_t> piece_of;  // by leader
    const Balance full = balance(pieces_without({}, piece_of), deal.full_jobs);
    const std::vector<Piece> pieces = pieces_without(left_out, piece_of);
    // Jobs that collect different tests are not interchangeable.
    const Balance dealt = may_shrink && !is_uneven
                              ? balance_within(pieces, deal.full_jobs, full.longest())
                          : left_out.any() ? balance(pieces, deal.full_jobs)
                                           : full;
    deal.milliseconds = dealt.milliseconds;
    deal.jobs.assign(dealt.milliseconds.size(), "");
    // A new test is likeliest to need what another of its file leaves.
    std::map<std::string_view, size_t> homes;
    for (size_t test = 0; test < ids_.size(); ++test) {
      const auto piece = piece_of.find(leaders_[test]);
      if (piece == piece_of.end()) continue;
      deal.jobs[dealt.job_of[piece->second]] += job_digest(ids_[test]);
      if (leaves(test) != Leaves::Nothing && contains(ids_[test], "::"))
        homes[file_of(ids_[test])] = dealt.job_of[piece->second];
    }
    for (const auto& [file, job] : homes) deal.jobs[job] += job_digest(file);
    add_order(deal);
  }

 private:
  size_t leader_of(size_t test) {
    while (leaders_[test] != test) test = leaders_[test] = leaders_[leaders_[test]];
    return test;
  }

  void tie(size_t one, size_t other) {
    if (one == other) return;
    tied_.set(one);
    tied_.set(other);
    const size_t leader = leader_of(one);
    leaders_[leader_of(other)] = leader;
  }

  Leaves leaves(size_t test) const { return choice_.suite.tests[test].leaves; }

  // True if there is any such test.
  bool add_everywhere(std::string_view why, Deal& deal) const {
    const size_t before = deal.everywhere.size();
    for (const auto& row : facts_.names(Fact::InEveryJob, why)) {
      if (facts_.who(row).test(choice_.recording)) deal.everywhere += job_digest(row.name);
    }
    return deal.everywhere.size() > before;
  }

  // A test that is left out has a piece too if others need it, since its job may run it after all.
  std::vector<Piece> pieces_without(const TestSet& left_out,
                                    std::map<size_t, size_t>& piece_of) const {
    piece_of.clear();
    std::vector<Piece> pieces;
    for (size_t test = 0; test < ids_.size(); ++test) {
      if (left_out.test(test) && !tied_.test(test) && leaves(test) == Leaves::Nothing) continue;
      const auto [slot, is_new] = piece_of.try_emplace(leaders_[test], pieces.size());
      const std::string_view id = ids_[test];
      if (is_new) pieces.push_back({0, file_of(id), id.substr(0, id.find('['))});
      if (!left_out.test(test))
        pieces[slot->second].milliseconds += choice_.suite.tests[test].milliseconds;
    }
    return pieces;
  }

  std::vector<double> chances_of_failing() const {
    std::vector<double> chances(ids_.size());
    for (const auto& [reason, tests] : choice_.groups) {
      const bool is_use = reason.widening.empty() && reason.code != Code::Unproven &&
                          reason.code != Code::Dependency;
      for (const uint32_t test : tests)
        chances[test] = kOfOnlyUser * (is_use ? 1 : kIfOnlyPossible) / std::sqrt(tests.size());
    }
    for (const size_t test : (choice_.failed & TestSet::range(0, ids_.size())).members())
      chances[test] = 1;
    return chances;
  }

  // By the chance of a failure for each millisecond. The tests of a file keep their order.
  void add_order(Deal& deal) const {
    struct File {
      double chance = 0;
      double milliseconds = kMillisecondsToStartFile;
      bool stays = false;
    };
    std::map<std::string_view, File> files;
    const std::vector<double> chances = chances_of_failing();
    for (size_t test = 0; test < ids_.size(); ++test) {
      if (!contains(ids_[test], "::")) continue;
      File& file = files[file_of(ids_[test])];
      file.chance += chances[test];
      if (!choice_.left_out.test(test)) file.milliseconds += choice_.suite.tests[test].milliseconds;
      // A writer must not come before tests that never met its state, nor a reader before it.
      file.stays = file.stays || leaves(test) == Leaves::State ||
                   file_of(ids_[leaders_[test]]) != file_of(ids_[test]);
    }
    for (const lang::FileImpact& changed : inputs_.change.files) {
      // Ids start at pytest's root folder, which may lie below the repository's.
      const std::string_view path = changed.change.path;
      for (size_t at = 0; at < path.size(); at = std::min(path.find('/', at), path.size()) + 1) {
        if (const auto file = files.find(path.substr(at)); file != files.end())
          file->second.chance += kOfEditedFile;
      }
    }
    std::multimap<double, std::string_view, std::greater<>> ranked;
    for (const auto& [name, file] : files) {
      ranked.emplace(std::min(file.chance, 1.0) / file.milliseconds, name);
      if (file.stays) deal.stay += job_digest(name);
    }
    for (const auto& [rate, name] : ranked) (rate > 0 ? deal.first : deal.last) += job_digest(name);
  }

  const Inputs& inputs_;
  const evidence::StoredFacts& facts_;
  const TestChoice& choice_;
  const std::vector<std::string_view> ids_;
  std::vector<size_t> leaders_;  // of each test, the one that stands for its piece
  Bitmap tied_;
};

}  // namespace

void deal_tests(const Inputs& inputs, Decision& decision) {
  for (size_t i = 0; i < decision.steps.size(); ++i) {
    const pipeline::Step& step = inputs.pipeline.steps[i];
    StepDecision& decided = decision.steps[i];
    if (!step.options.split) continue;
    Deal& deal = decided.deal.emplace(Deal{step.work.shards, Strings(step.work.shards)});
    if (!decided.tests || decided.tests->total() == 0) continue;
    // A skipped step may be started by hand, or in shadow mode, and then runs all its tests.
    const bool is_pruned = decided.run && !decided.tests->all && !inputs.request.is_shadow;
    const bool may_shrink = is_pruned && step.work.resizable_shards && !inputs.request.is_recorded;
    Dealer(inputs, *decided.tests)
        .deal(is_pruned ? decided.tests->left_out : TestSet(), may_shrink, deal);
  }
}

}  // namespace whittle::select
