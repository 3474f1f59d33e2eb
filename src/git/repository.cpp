#include "git/repository.h"

#include <array>

#include "base/files.h"
#include "base/path.h"
#include "git/handle.h"
#include "git/packs.h"

namespace whittle::git {
namespace {

// libgit2 ignores GIT_CONFIG_COUNT, and before 1.6 it ignores `*`; CI containers use both.
bool user_trusts(const std::string& folder) {
  Strings trusted;
  const int64_t count = parse_int(environment("GIT_CONFIG_COUNT")).value_or(0);
  for (int64_t i = 0; i < count && i < 1000; ++i) {
    const std::string index = std::to_string(i);
    if (lower(environment(("GIT_CONFIG_KEY_" + index).c_str())) == "safe.directory") {
      trusted.push_back(environment(("GIT_CONFIG_VALUE_" + index).c_str()));
    }
  }
  if (const auto config = try_get(git_config_free, git_config_open_default)) {
    const auto note = [](const git_config_entry* entry, void* list) {
      static_cast<Strings*>(list)->emplace_back(entry->value != nullptr ? entry->value : "");
      return 0;
    };
    git_config_get_multivar_foreach(config.get(), "safe.directory", nullptr, note, &trusted);
  }
  const std::unique_ptr<char, void (*)(void*)> real(realpath(folder.c_str(), nullptr), free);
  return has(trusted, "*") || (real && has(trusted, real.get()));
}

Handle<git_repository> open_checking_owner(const std::string& folder, bool check_owner) {
  git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, check_owner ? 1 : 0);
  return try_get(git_repository_free, git_repository_open_ext, folder.c_str(),
                 unsigned{GIT_REPOSITORY_OPEN_CROSS_FS}, nullptr);
}

Handle<git_repository> open(const std::string& folder) {
  initialize();
  if (auto repository = open_checking_owner(folder, true)) return repository;
  const std::string cause = last_error();
  auto repository = open_checking_owner(folder, false);
  if (!repository) throw Error("cannot open the repository at " + folder + ": " + cause);
  if (!user_trusts(folder)) {
    throw Error(
        "the repository at " + folder +
        " belongs to another user; allow it with: git config --global --add safe.directory PATH");
  }
  return repository;
}

}  // namespace

void initialize() {
  static const bool started = [] {
    git_libgit2_init();
    // None of these changes how objects or refs are stored.
    std::array<const char*, 3> harmless{"partialclone", "worktreeconfig", "relativeworktrees"};
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, harmless.data(), harmless.size());
    // Large folders are read on both sides of a diff and again for each look-up.
    git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, size_t{1} << 20U);
    return true;
  }();
  static_cast<void>(started);
}

std::string blob_id(std::string_view bytes) {
  initialize();
  git_oid id{};
  check(git_odb_hash(&id, bytes.data(), bytes.size(), GIT_OBJECT_BLOB));
  return hex(&id);
}

Repository::Repository(const std::string& folder) : handle_(open(folder)) {
  check_pack_indexes(std::string(git_repository_commondir(handle())) + "objects");
}

std::string Repository::work_tree() const {
  const char* path = git_repository_workdir(handle());
  return path == nullptr ? "" : std::string(parent_of(path));
}

bool Repository::shallow() const { return git_repository_is_shallow(handle()) == 1; }

std::optional<std::string> Repository::resolve(const std::string& revision) const {
  const auto object = try_get(git_object_free, git_revparse_single, handle(), revision.c_str());
  if (!object) return std::nullopt;
  const auto peeled = try_get(git_object_free, git_object_peel, object.get(), GIT_OBJECT_COMMIT);
  if (!peeled) return std::nullopt;
  return hex(git_object_id(peeled.get()));
}

std::string Repository::target_of(const std::string& ref) const {
  git_oid id{};
  const int status = git_reference_name_to_id(&id, handle(), ref.c_str());
  if (status == GIT_ENOTFOUND) return "";
  check(status);
  return hex(&id);
}

const Repository::Commit* Repository::commit(const std::string& id) const {
  auto [slot, inserted] = commits_.try_emplace(id);
  git_oid parsed{};
  if (inserted && id.size() == 40 && git_oid_fromstr(&parsed, id.c_str()) == 0) {
    git_commit* made = nullptr;
    const int status = git_commit_lookup(&made, handle(), &parsed);
    const Handle<git_commit> found(made, git_commit_free);
    // A damaged commit must not pass for the edge of a shallow clone, which would move the base.
    if (status < 0 && status != GIT_ENOTFOUND) {
      commits_.erase(slot);
      throw UntrustedDiff("the clone is damaged: " + last_error());
    }
    if (found) {
      Commit& entry = slot->second.emplace();
      entry.time = git_commit_time(found.get());
      const std::string_view message = git_commit_message(found.get());
      entry.subject = message.substr(0, message.find('\n'));
      // From 1.7 on, libgit2 hides the parents at a shallow edge, even once they are fetched.
      for (const std::string_view line : lines_of(git_commit_raw_header(found.get()))) {
        if (line.starts_with("parent ")) entry.parents.emplace_back(line.substr(7));
      }
    }
  }
  return slot->second ? &*slot->second : nullptr;
}

}  // namespace whittle::git
