#pragma once

#include <memory>
#include <optional>
#include <string>

#include "evidence/store.h"
#include "plan/project.h"

namespace whittle::plan {

// The store that the flag names, or else the config, or else the default ref.
std::string store_name(const std::string& flag, const config::Config& config);

// Throws Error if the changes choose or write the evidence that they would be judged by.
void check_store(const std::string& flag, const Project& project, const git::Checkout& checkout,
                 const std::vector<Change>& changes);

// Opens it. Null if it is the default and does not exist. Throws Error.
std::unique_ptr<evidence::Store> open_store(const std::string& flag, const config::Config& config,
                                            const git::Checkout& checkout);

// Its generation nearest to `commit`. Null if open_store() gives null. Throws Error.
std::unique_ptr<evidence::Evidence> read_evidence(const std::string& flag,
                                                  const config::Config& config,
                                                  const git::Checkout& checkout,
                                                  const std::string& commit);

// The generation that is the fewest commits from `commit`, or the newest if the clone has none of
// theirs. `entries` must not be empty.
const evidence::IndexEntry& nearest(const std::vector<evidence::IndexEntry>& entries,
                                    const git::Repository& repository, const std::string& commit);

// The generations of `commit` and of the commits before it.
std::vector<evidence::IndexEntry> ancestors(std::vector<evidence::IndexEntry> entries,
                                            const git::Repository& repository,
                                            const std::string& commit);

// The full id of a commit that evidence names, if the clone has it.
std::optional<std::string> find_commit(const git::Repository& repository, const std::string& id);

}  // namespace whittle::plan
