#include "collect/carry_tests.h"

#include <algorithm>

#include "base/path.h"

namespace whittle::collect {
namespace {

using evidence::Recording;

// From the index of each carried test in the older recording, to that in the draft's.
struct Move {
  size_t recording = 0;
  Bitmap from{};
  Bitmap to{};
  std::vector<size_t> tests{};  // holds for those of `from`
};

void merge(const Recording& was, const select::TestSet& fresh, const Bitmap& left_out,
           Recording& now, Move& move) {
  std::unordered_map<uint64_t, size_t> indexes;
  for (const size_t index : fresh.members()) indexes.emplace(was.suite->tests[index].digest, index);
  move.tests.resize(was.suite->tests.size());
  for (const size_t index : left_out.members()) {
    evidence::Test& test = now.suite->tests[index];
    const auto found = indexes.find(test.digest);
    if (found == indexes.end()) continue;
    const evidence::Test& earlier = was.suite->tests[found->second];
    move.from.set(found->second);
    move.to.set(index);
    move.tests[found->second] = index;
    now.milliseconds += earlier.milliseconds - std::min(earlier.milliseconds, test.milliseconds);
    test.milliseconds = std::max(test.milliseconds, earlier.milliseconds);
    test.leaves = std::max(test.leaves, earlier.leaves);
  }
  if (!move.to.any()) return;
  now.covers &= was.covers;
  now.launched |= was.launched;
  now.read_most_files = now.read_most_files || was.read_most_files;
  now.made_time = was.made_time;  // so that every test runs again before it expires
}

}  // namespace

void carry_tests(const evidence::Evidence* older, const std::vector<select::Freshness>& fresh,
                 const LeftOut& left_out, evidence::EvidenceBuilder& draft) {
  std::map<size_t, Move> moves;  // by the older recording
  for (const auto& [index, tests] : left_out) {
    Recording& now = draft.recordings[index];
    Bitmap missing = tests;
    for (size_t i = 0; i < fresh.size(); ++i) {
      const Recording& was = older->recordings[i];
      if (was.step != now.step || was.variant != now.variant || was.systems != now.systems ||
          !fresh[i].problem.empty())
        continue;
      merge(was, fresh[i].tests, tests, now, moves[i] = {index});
      missing = missing - moves[i].to;
    }
    for (const size_t test : missing.members()) now.suite->tests[test].passed = false;
    if (missing.any())
      now.mark_unusable(
          evidence::UnusableReason::TestsMissing,
          "it left out " + counted(missing.count(), "test") + " that no earlier recording covers");
  }
  if (moves.empty()) return;
  // A recording that lists no packages does not say which of them its tests used.
  Bitmap listing;
  for (const auto& row : older->facts.names(evidence::Fact::Installed, ""))
    listing |= Bitmap::from_bytes(row.recordings);
  for (const auto& [was, move] : moves) {
    if (listing.test(was) || !move.to.any()) continue;
    draft.test_facts.add(move.recording, evidence::Fact::Reached, "", evidence::kAnyName, move.to);
    draft.facts.at(evidence::Fact::Reached, "", evidence::kAnyName).set(move.recording);
  }
  Bitmap carried;
  older->facts.for_each_of_tests(
      [&](evidence::Fact fact, std::string_view subject, std::string_view name, const auto& sets) {
        evidence::TestFacts::Row& row = draft.test_facts.at(fact, subject, name);
        Bitmap recordings;
        for (const auto& [recording, who] : sets) {
          const auto found = moves.find(recording);
          if (found == moves.end()) continue;
          const Move& move = found->second;
          carried.clear();
          who.for_each([&](size_t test) {
            if (move.from.test(test)) carried.set(move.tests[test]);
          });
          if (!carried.any()) continue;
          row.add(move.recording, carried);
          recordings.set(move.recording);
        }
        if (!recordings.any()) return;
        draft.facts.at(fact, subject, name) |= recordings;
        // A recording that imported a module also imported from its folder.
        if (fact == evidence::Fact::Imported)
          draft.facts.at(fact, std::string(parent_of(subject)) + "/") |= recordings;
      });
}

}  // namespace whittle::collect
