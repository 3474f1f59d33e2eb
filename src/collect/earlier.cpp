// Builds of main overlap, and finish in any order. Each builds on the nearest generation before its
// own commit, since its plan did. A slow build's recordings would then be lost to all later ones.
//
// The nightly build of commit 10 ends after the quick builds of 11 and 12. That of 13 carries on
// from 12, which has last night's `slow`. It takes tonight's from 10, which was published after 12.
#include "collect/earlier.h"

#include "evidence/format.h"
#include "git/history.h"
#include "lang/language.h"
#include "plan/stores.h"

namespace whittle::collect {
namespace {

using evidence::Evidence;
using evidence::Recording;

Evidence with_newer_recordings(Evidence nearest, const Evidence& late,
                               const git::Repository& repository) {
  Bitmap kept = Bitmap::range(0, nearest.recordings.size());
  Bitmap newer;
  for (size_t i = 0; i < late.recordings.size(); ++i) {
    const Recording& own = late.recordings[i];
    Bitmap rivals;
    bool wins = true;
    for (size_t j = 0; j < nearest.recordings.size(); ++j) {
      const Recording& rival = nearest.recordings[j];
      if (rival.step != own.step || rival.variant != own.variant) continue;
      rivals.set(j);
      const bool is_fresh = rival.commit == nearest.commit && rival.problem.empty();
      wins = wins && !is_fresh && own.made_time >= rival.made_time && own.made_at != rival.made_at;
    }
    if (!wins) continue;
    newer.set(i);
    kept = kept - rivals;
  }
  if (!newer.any()) return nearest;
  evidence::EvidenceBuilder merged;
  static_cast<evidence::Generation&>(merged) = nearest;
  merged.recordings.clear();
  merged.adopt(nearest, kept);
  merged.adopt(late, newer);
  for (const evidence::Miss& miss : late.misses) {
    const auto is_it = [&](auto& known) {
      return known.step == miss.step && known.time == miss.time;
    };
    if (!any(merged.misses, is_it)) merged.misses.push_back(miss);
  }
  const std::string commit = plan::find_commit(repository, nearest.commit).value_or("");
  Strings paths;
  for (const auto& [path, id] : repository.ids(commit)) paths.push_back(path);
  lang::index(*repository.tree(commit), paths, merged);
  return evidence::decode(evidence::encode(merged));
}

}  // namespace

Evidence earlier_evidence(const evidence::Store& store,
                          const std::vector<evidence::IndexEntry>& entries,
                          const git::Repository& repository, const std::string& commit) {
  const std::vector<evidence::IndexEntry> before = plan::ancestors(entries, repository, commit);
  const auto& nearest = plan::nearest(before.empty() ? entries : before, repository, commit);
  Evidence found = evidence::read_generation(store, nearest);
  for (size_t i = 0; i < before.size() && before[i].file != nearest.file; ++i)
    found = with_newer_recordings(std::move(found), evidence::read_generation(store, before[i]),
                                  repository);
  return found;
}

}  // namespace whittle::collect
