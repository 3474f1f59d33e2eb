#include "collect/pushes.h"

#include <fmt/core.h>

#include "base/files.h"
#include "collect/fold.h"
#include "collect/found.h"
#include "collect/suites.h"
#include "evidence/format.h"
#include "lang/language.h"
#include "plan/stores.h"
#include "recorder/format.h"
#include "recorder/proposed_change.h"

namespace whittle::collect {
namespace {

// Each costs about as much as a decision, and the tests of an old one have mostly run again since.
constexpr size_t kMostPushes = 30;

struct Push {
  std::string commit;
  Strings recordings{};
  int64_t started = 0;
};

std::string variable(const char* name) { return environment(name); }

// Any of its tests may have caused a crash at exit, or a hook's verdict.
bool failed_for_no_test(const RecordingFile& file) {
  bool is_explained = file.passed;
  file.for_each([&](char kind, std::string_view fields, std::string_view id) {
    if (kind == kRecordTest && TestRun(fields, id).outcome == TestRun::Outcome::Failed)
      is_explained = true;
  });
  return !is_explained;
}

evidence::Evidence evidence_of(const Push& push, const Strings& maps, plan::Project& project,
                               Warnings& warnings) {
  const git::Repository& repository = project.checkout.opened();
  evidence::EvidenceBuilder draft;
  draft.commit = push.commit;
  Warnings ignored;  // about the maps of the other pushes
  add_maps(maps, draft, ignored);
  std::erase_if(draft.maps, [](auto& map) { return !map.problem.empty(); });
  // Nothing says how a pipeline that no commit holds was defined then.
  for (const pipeline::Step& step : project.pipeline().steps) draft.definitions[step.key] = 0;
  const auto tree = repository.tree(push.commit);
  const Snapshot snapshot(*tree, repository.ids(push.commit));
  Context context{project.config(), project.pipeline(), snapshot,
                  repository.commit(push.commit)->time};
  for (const evidence::BuildMap& map : draft.maps) context.maps.push_back(&map);
  for (const auto& [index, tests] : fold(push.recordings, context, draft, warnings)) {
    for (const size_t test : tests.members())
      draft.recordings[index].suite->tests[test].passed = false;
    draft.facts.at(evidence::Fact::Trait, evidence::kLeftOutTest).set(index);
    draft.test_facts.add(index, evidence::Fact::Trait, evidence::kLeftOutTest, "", tests);
  }
  Strings paths;
  for (const auto& [path, id] : snapshot.ids) paths.push_back(path);
  lang::index(*tree, paths, draft);
  return evidence::decode(evidence::encode(draft));
}

}  // namespace

Strings own_recordings(const std::string& folder, Warnings& warnings) {
  const recorder::ProposedChange* proposed = recorder::proposed_change("", variable);
  // What is about to be merged shows its own passes.
  if (proposed != nullptr && proposed->kind == recorder::ProposedChange::Kind::MergeQueue)
    return {};
  const std::string own = recorder::pull_request_of(variable);
  Warnings ignored;  // the folder may hold other files
  Strings files = find_files({folder}, {}, ignored).recordings;
  std::erase_if(files, [&](const std::string& path) {
    try {
      const RecordingFile file(path);
      if (!own.empty() && file.pull_request != own) throw Error("it is not of this pull request");
      return file.damage.empty() && failed_for_no_test(file);
    } catch (const Error& error) {
      warnings.push_back(fmt::format("ignoring {}: {}", path, error.what()));
      return true;
    }
  });
  return files;
}

plan::Pushes read_pushes(const std::string& folder, plan::Project& project, Warnings& warnings) {
  const git::Repository& repository = project.checkout.opened();
  std::map<std::string, Push> by_name;
  for (const std::string& path : own_recordings(folder, warnings)) {
    const RecordingFile file(path);
    Push& push = by_name[file.commit];
    push.recordings.push_back(path);
    push.started = std::max(push.started, file.started);
  }
  std::vector<Push> pushes;
  for (auto& [name, push] : by_name) {
    push.commit = plan::find_commit(repository, name).value_or("");
    if (!push.commit.empty()) {
      pushes.push_back(std::move(push));
    } else if (!name.empty()) {
      warnings.push_back(fmt::format(
          "what passed at {0} runs again, since the clone lacks it (try: git fetch origin {0})",
          name));
    }
  }
  std::ranges::sort(pushes, std::greater(), &Push::started);
  pushes.resize(std::min(pushes.size(), kMostPushes));
  Warnings ignored;
  const Strings maps = find_files({folder}, {}, ignored).maps;
  plan::Pushes all;
  for (const Push& push : pushes)
    all.push_back(std::make_unique<evidence::Evidence>(evidence_of(push, maps, project, warnings)));
  return all;
}

}  // namespace whittle::collect
