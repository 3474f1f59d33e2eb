#include "job/past_builds.h"

#include <fmt/core.h>

#include <filesystem>
#include <thread>

#include "base/console.h"
#include "base/files.h"
#include "base/path.h"
#include "base/process.h"
#include "base/shell_words.h"
#include "build/map_build.h"
#include "plan/builds.h"

namespace whittle::job {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMaps = "past/";

// The submodules come from the user's own copies, and nothing from the network.
constexpr const char* kCheckOut = R"(
[ -d {1} ] || git clone -q --shared --no-checkout {0} {1}
CLONE={1} git -C {0} submodule --quiet foreach 'git -C "$CLONE" config "submodule.$name.url" "$PWD"'
git -C {1} -c core.hooksPath=/dev/null checkout -qf {2}
git -C {1} -c protocol.allow=never -c protocol.file.allow=always submodule --quiet update -f || :
)";

}  // namespace

PastBuilds::PastBuilds(const OneCommand& command, Strings folders, size_t seconds)
    : command_(command),
      folders_(std::move(folders)),
      scratch_(command.folder + "clone"),
      clone_(join_path(scratch_, "sources")),
      deadline_(std::chrono::steady_clock::now() + std::chrono::seconds(seconds)) {
  fs::remove_all(scratch_);
}

PastBuilds::~PastBuilds() {
  std::error_code ignored;
  fs::remove_all(scratch_, ignored);
}

void PastBuilds::forget(const OneCommand& command) { fs::remove_all(command.folder + kMaps); }

// A path of the checkout or of a build, in the clone. Any other stays as it is.
std::string PastBuilds::copy_of(const std::string& path) const {
  const std::string& root = command_.checkout.root;
  for (size_t i = 0; i < folders_.size(); ++i) {
    if (!is_at_or_below(path, folders_[i])) continue;
    return is_at_or_below(path, root)
               ? clone_ + path.substr(root.size())
               : fmt::format("{}/build{}{}", scratch_, i, path.substr(folders_[i].size()));
  }
  const std::string copy = is_at_or_below(path, root) ? clone_ + path.substr(root.size()) : "";
  return !copy.empty() && fs::exists(copy) ? copy : path;
}

// The command that configures the copy of a build. Each line of a cache is NAME:TYPE=VALUE.
std::string PastBuilds::configuration_of(const std::string& folder) const {
  if (!fs::exists(folder + "/CMakeCache.txt")) throw Error(folder + " is not a build of CMake's");
  const std::string cache = read_file(folder + "/CMakeCache.txt");
  Strings words{"cmake", "-B", copy_of(folder)};
  for (const std::string_view line : lines_of(cache)) {
    const size_t equals = line.find('=');
    if (line.starts_with('#') || line.starts_with("//") || equals == std::string_view::npos)
      continue;
    const std::string entry(line.substr(0, equals));
    const std::string value = copy_of(std::string(line.substr(equals + 1)));
    if (entry == "CMAKE_HOME_DIRECTORY:INTERNAL" && !is_at_or_below(value, clone_))
      throw Error(folder + " is built from other sources");
    if (entry == "CMAKE_HOME_DIRECTORY:INTERNAL") words.push_back("-S" + value);
    if (entry == "CMAKE_GENERATOR:INTERNAL") words.push_back("-G" + value);
    if (!entry.ends_with(":INTERNAL") && !entry.ends_with(":STATIC"))
      words.push_back(fmt::format("-D{}={}", entry, value));
  }
  words.emplace_back("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
  for (std::string& word : words) word = shell_quoted(word);
  return join(words, " ");
}

void PastBuilds::run(const std::string& script, const std::string& what) const {
  // It has a group of its own, which must not outlive this program.
  constexpr std::string_view kHead =
      "exec >\"$0\" 2>&1 </dev/null\n(while kill -0 $PPID; do sleep 1; done; kill 0) &\n"
      "trap \"kill $!\" EXIT\n";
  const std::string file = command_.folder + kMaps + "build.log";
  fs::create_directories(command_.folder + kMaps);
  const auto status = status_of({"sh", "-ec", std::string(kHead) + script, file}, deadline_);
  if (!status) throw Error("--build-seconds ran out");
  if (*status == 0) return;
  const std::string kept = command_.folder + kMaps + "failed.log";
  if (problem_.empty()) fs::rename(file, kept);
  throw Error(fmt::format("{} failed, as {} shows", what, kept));
}

void PastBuilds::build(const std::string& commit) const {
  if (std::chrono::steady_clock::now() >= deadline_) throw Error("--build-seconds ran out");
  const std::string name = commit.substr(0, 12);
  const auto left =
      std::chrono::ceil<std::chrono::seconds>(deadline_ - std::chrono::steady_clock::now());
  log(fmt::format("building {} in a clone, with {} s of --build-seconds left", name, left.count()));
  run(fmt::format(kCheckOut, shell_quoted(command_.checkout.root), shell_quoted(clone_), commit),
      "the checkout of " + name);
  for (const std::string& folder : folders_) {
    run(fmt::format("{}\ncmake --build {} --parallel \"${{CMAKE_BUILD_PARALLEL_LEVEL:-{}}}\"",
                    configuration_of(folder), shell_quoted(copy_of(folder)),
                    std::max(1U, std::thread::hardware_concurrency())),
        "the build of " + name);
  }
}

evidence::BuildMap PastBuilds::map_of(const std::string& commit) {
  const std::string file = command_.folder + kMaps + commit + ".json.gz";
  if (!failed_.contains(commit) && !fs::exists(file)) {
    failed_.insert(commit);
    build(commit);
    Strings copies;
    for (const std::string& folder : folders_) copies.push_back(copy_of(folder));
    build::map_build({.repo = clone_,
                      .config = command_.project.config,
                      .build_folders = copies,
                      .out = file,
                      .target = "",
                      .commit = commit});
  }
  evidence::BuildMap map = evidence::read_build_map(file);
  if (!map.problem.empty() || map.fingerprints.empty())
    throw Error(fmt::format("the map of {} is incomplete", commit.substr(0, 12)));
  return map;
}

std::optional<select::BuildDiff> PastBuilds::compare(const std::string& base,
                                                     const std::string& commit,
                                                     const evidence::Evidence& today) try {
  const evidence::BuildMap now = map_of(commit);
  return plan::compare_past_builds(map_of(base), now, today);
} catch (const Error& error) {
  if (problem_.empty()) problem_ = error.what();
  return std::nullopt;
}

}  // namespace whittle::job
