#include "evidence/evidence.h"

#include "base/bytes.h"

namespace whittle::evidence {

std::vector<std::string_view> Evidence::ids_of_tests(size_t recording) const {
  std::vector<std::string_view> ids;
  for (ByteReader in(test_ids.find(std::to_string(recording))); !in.done();)
    ids.push_back(in.text());
  const std::optional<Suite>& suite = recordings.at(recording).suite;
  if (ids.size() != (suite ? suite->tests.size() : 0)) throw Error("its tests lack their ids");
  return ids;
}

size_t EvidenceBuilder::adopt(const Evidence& older, const Bitmap& wanted) {
  const size_t first = recordings.size();
  if (!wanted.any()) return first;
  std::vector<size_t> moved_to(older.recordings.size());
  for (const size_t index : wanted.members()) {
    moved_to[index] = recordings.size();
    recordings.push_back(older.recordings[index]);
    for (const std::string_view id : older.ids_of_tests(index))
      test_ids[moved_to[index]].emplace_back(id);
  }
  older.facts.for_each_of_tests([&](Fact fact, auto subject, auto name, const auto& sets) {
    TestFacts::Row& row = test_facts.at(fact, subject, name);
    for (const auto& [index, who] : sets) {
      if (wanted.test(index)) row.add(moved_to[index], who);
    }
  });
  older.facts.for_each(
      [&](Fact fact, std::string_view subject, std::string_view name, const Bitmap& who) {
        const std::vector<size_t> kept = (who & wanted).members();
        if (kept.empty()) return;
        Bitmap& now = facts.at(fact, subject, name);
        for (const size_t index : kept) now.set(moved_to[index]);
      });
  return first;
}

EvidenceBuilder copy_of(const Evidence& evidence) {
  EvidenceBuilder draft;
  static_cast<Generation&>(draft) = evidence;
  draft.recordings.clear();
  draft.adopt(evidence, Bitmap::range(0, evidence.recordings.size()));
  evidence.names.for_each(
      [&](std::string_view key, std::string_view value) { draft.names.emplace(key, value); });
  return draft;
}

}  // namespace whittle::evidence
