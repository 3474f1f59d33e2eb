#include "plan/stores.h"

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/path.h"
#include "evidence/directory_store.h"
#include "evidence/http_store.h"
#include "evidence/ref_store.h"
#include "git/history.h"

namespace whittle::plan {

std::string store_name(const std::string& flag, const config::Config& config) {
  return !flag.empty()                    ? flag
         : !config.evidence.store.empty() ? config.evidence.store
                                          : std::string(evidence::kDefaultStore);
}

namespace {

// "" if it is no directory store.
std::string store_folder(const std::string& flag, const config::Config& config,
                         const git::Checkout& checkout) {
  const std::string place = store_name(flag, config);
  if (place.starts_with("git:") || contains(place, "://")) return "";
  return !flag.empty() || place.starts_with('/') ? place : join_path(checkout.root, place);
}

}  // namespace

void check_store(const std::string& flag, const Project& project, const git::Checkout& checkout,
                 const std::vector<Change>& changes) {
  const bool from_config = flag.empty() && !project.config().evidence.store.empty();
  for (const Change& change : changes) {
    if (from_config && project.origin().is_config(change.path))
      throw Error("the change edits " + change.path + ", so its evidence.store is not read");
  }
  const auto check = [&](const std::string& file) {
    for (const std::string& path : checkout.paths_of(file)) {
      for (const Change& change : changes) {
        if (is_at_or_below(path, change.path) || parent_of(change.path) == path)
          throw UntrustedDiff("the change edits the evidence store: " + change.path);
      }
    }
  };
  const std::string folder = store_folder(flag, project.config(), checkout);
  check(folder);
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.is_symlink(ignored)) check(entry.path());
  }
}

std::unique_ptr<evidence::Store> open_store(const std::string& flag, const config::Config& config,
                                            const git::Checkout& checkout) {
  const std::string place = store_name(flag, config);
  if (place.starts_with("git:")) {
    const bool named = !flag.empty() || !config.evidence.store.empty();
    if (!named && checkout.opened().target_of(place.substr(4)).empty()) return nullptr;
    return evidence::ref_store(checkout.opened(), place.substr(4));
  }
  if (place.starts_with("http://") || place.starts_with("https://")) {
    const std::string cache = !environment("XDG_CACHE_HOME").empty()
                                  ? environment("XDG_CACHE_HOME")
                                  : environment("HOME") + "/.cache";
    return evidence::http_store(place, cache == "/.cache" ? "" : cache + "/whittle");
  }
  if (contains(place, "://")) throw Error("a store is a directory, git:REF or an HTTP(S) URL");
  return evidence::directory_store(store_folder(flag, config, checkout));
}

std::unique_ptr<evidence::Evidence> read_evidence(const std::string& flag,
                                                  const config::Config& config,
                                                  const git::Checkout& checkout,
                                                  const std::string& commit) {
  const auto store = open_store(flag, config, checkout);
  if (!store) return nullptr;
  const auto entries = evidence::read_index(*store);
  if (entries.empty())
    throw Error("the store is empty or missing; record a build of main, or check its location");
  const auto& entry =
      checkout.repository ? nearest(entries, *checkout.repository, commit) : entries.front();
  return std::make_unique<evidence::Evidence>(evidence::read_generation(*store, entry));
}

std::optional<std::string> find_commit(const git::Repository& repository, const std::string& id) {
  // A name such as "main" would resolve too, to whatever it means today.
  if (id.size() < 7 || id.find_first_not_of("0123456789abcdef") != std::string::npos)
    return std::nullopt;
  auto found = repository.resolve(id);
  return found && found->starts_with(id) ? found : std::nullopt;
}

std::vector<evidence::IndexEntry> ancestors(std::vector<evidence::IndexEntry> entries,
                                            const git::Repository& repository,
                                            const std::string& commit) {
  std::erase_if(entries, [&](const evidence::IndexEntry& entry) {
    const auto id = find_commit(repository, entry.commit);
    return !id || git::find_fork(repository, *id, commit).bases != Strings{*id};
  });
  return entries;
}

const evidence::IndexEntry& nearest(const std::vector<evidence::IndexEntry>& entries,
                                    const git::Repository& repository, const std::string& commit) {
  const auto exact = std::find_if(entries.begin(), entries.end(),
                                  [&](auto& entry) { return entry.commit == commit; });
  if (exact != entries.end()) return *exact;
  const evidence::IndexEntry* best = &entries.front();
  size_t least = SIZE_MAX;
  for (const evidence::IndexEntry& entry : entries) {
    const auto id = find_commit(repository, entry.commit);
    if (!id) continue;
    const git::Fork fork = git::find_fork(repository, *id, commit);
    const size_t distance = fork.bases.empty() ? SIZE_MAX - 1 : fork.distance;
    if (distance < least) best = &entry;
    least = std::min(least, distance);
  }
  return *best;
}

}  // namespace whittle::plan
