#include "build/map_build.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "base/console.h"
#include "base/files.h"
#include "build/buildmap/map_file.h"
#include "build/buildmap/paths.h"
#include "build/fingerprint/build.h"
#include "config/config.h"
#include "git/checkout.h"

namespace whittle::build {
namespace {

void show_progress(size_t done, size_t total) {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  if (terminal)
    std::fputs(done == total
                   ? "\r\x1b[K"
                   : fmt::format("\rwhittle: reading objects, {} of {}", done, total).c_str(),
               stderr);
}

// Returns the commit, or "" if it is not known.
std::string find_sources(const MapOptions& options, buildmap::SourceTree& sources) {
  const git::Checkout checkout(options.repo);
  sources.root = buildmap::real_path(options.repo);
  if (!checkout.repository || checkout.root.empty()) return options.commit;
  // With --commit, a repository further up is somebody else's.
  if (!options.commit.empty() && buildmap::real_path(checkout.root) != sources.root)
    return options.commit;
  sources.root = buildmap::real_path(checkout.root);
  const auto commit =
      checkout.repository->resolve(options.commit.empty() ? "HEAD" : options.commit);
  if (commit) sources.tracked = checkout.repository->ids(*commit);
  return commit.value_or(options.commit);
}

void add_fingerprints(const buildmap::SourceTree& sources, const Strings& folders,
                      const std::string& commit, buildmap::Map& map) {
  try {
    fingerprint::Build build = fingerprint::read_build(sources, folders, commit);
    map.fingerprints = std::move(build.fingerprints);
    buildmap::add_found_binaries(std::move(build.identities), map);
  } catch (const Error& error) {
    warn({std::string("the map cannot be compared with another build's: ") + error.what()});
  }
}

buildmap::MapFile make(const MapOptions& options, const std::string& cached) {
  buildmap::SourceTree sources;
  const std::string commit = find_sources(options, sources);
  const DiskTree tree(sources.root);
  // An image often holds the sources without the pipeline.
  const auto user = options.config.empty()
                        ? config::read_file(tree, std::string(config::kConfigFile))
                        : config::parse(options.config, read_input(options.config));
  const config::Config config = config::load(user.without("pipeline"), {}, tree);
  sources.generated = config.generated;
  const config::Target* target = config.target(options.target);
  if (!options.target.empty() && target == nullptr && !config.targets.empty()) {
    Strings names;
    for (const config::Target& known : config.targets) names.push_back(known.name);
    throw InputError(
        fmt::format("unknown target '{}'{}", options.target, suggest(options.target, names)));
  }
  if (!options.reuse.empty() && !commit.empty())
    return buildmap::restamp(cached, sources, commit, options.target);

  buildmap::Map map = buildmap::make_map(sources, options.build_folders, show_progress);
  if (map.usable()) add_fingerprints(sources, options.build_folders, commit, map);
  if (commit.empty())
    map.problems.push_back({"", "", "the sources are in no git repository; pass --commit"});
  if (target != nullptr && !target->backend.empty() && map.backend != "none" &&
      map.backend != target->backend) {
    map.problems.push_back({"", "",
                            fmt::format("the build is for {}, but {} is a {} target", map.backend,
                                        target->name, target->backend)});
  }
  return buildmap::encode(map, commit, options.target);
}

}  // namespace

int map_build(const MapOptions& options) {
  if (options.reuse.empty() && options.build_folders.empty())
    throw InputError("map needs --build-dir or --reuse");
  std::string reason;
  try {
    // Whatever happens next, an earlier map must not pass for this build's.
    std::string cached;
    if (!options.reuse.empty() && access(options.reuse.c_str(), R_OK) == 0)
      cached = read_file(options.reuse);
    unlink(options.out.c_str());
    const buildmap::MapFile file = make(options, cached);
    write_file_atomically(options.out, file.bytes);
    if (!file.reason.empty()) reason = "the map is incomplete: " + file.reason;
  } catch (const Error& error) {
    unlink(options.out.c_str());
    reason = std::string("no map was written: ") + error.what();
  }
  if (reason.empty()) return 0;
  warn({reason});
  return options.strict ? 1 : 0;
}

}  // namespace whittle::build
