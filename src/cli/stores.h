#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/project.h"
#include "evidence/store.h"

namespace whittle::cli {

// Opens the store that the flag names, or else the config; null if neither does. Throws Error.
std::unique_ptr<evidence::Store> open_store(const std::string& flag, const config::Config& config,
                                            const Checkout& checkout);

// The generation that is the fewest commits from `commit`, or the newest if the clone has none of
// theirs. `entries` must not be empty.
const evidence::IndexEntry& nearest(const std::vector<evidence::IndexEntry>& entries,
                                    const git::Repository& repository, const std::string& commit);

// The full id of a commit that evidence names, if the clone has it.
std::optional<std::string> find_commit(const git::Repository& repository, const std::string& id);

}  // namespace whittle::cli
