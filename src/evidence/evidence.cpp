#include "evidence/evidence.h"

namespace whittle::evidence {

size_t Draft::adopt(const Evidence& older, const Bitmap& wanted) {
  const size_t first = recordings.size();
  if (!wanted.any()) return first;
  std::vector<size_t> moved_to(older.recordings.size());
  for (const size_t index : wanted.members()) {
    moved_to[index] = recordings.size();
    recordings.push_back(older.recordings[index]);
  }
  older.facts.for_each(
      [&](Fact fact, std::string_view subject, std::string_view name, const Bitmap& who) {
        const std::vector<size_t> kept = (who & wanted).members();
        if (kept.empty()) return;
        Bitmap& now = facts.at(fact, subject, name);
        for (const size_t index : kept) now.set(moved_to[index]);
      });
  return first;
}

Draft copy_of(const Evidence& evidence) {
  Draft draft;
  static_cast<Generation&>(draft) = evidence;
  evidence.facts.for_each([&](Fact fact, std::string_view subject, std::string_view name,
                              const Bitmap& who) { draft.facts.at(fact, subject, name) = who; });
  evidence.names.for_each(
      [&](std::string_view key, std::string_view value) { draft.names.emplace(key, value); });
  return draft;
}

}  // namespace whittle::evidence
