#include "ci/job_script.h"

#include <fmt/core.h>

#include "base/path.h"
#include "base/shell_words.h"

namespace whittle::ci {
namespace {

constexpr const char* kRunCommand = "\"$@\" || whittle_job=$?\n";

// With no decision to be had, `whittle run` runs every test.
std::string through_whittle(const WrappedJob& job) {
  const std::string step = " --step " + shell_quoted(job.key);
  std::string flags;
  std::string inspect;
  if (const auto& recording = job.recording) {
    flags = " --variant " + shell_quoted(recording->variant);
    if (!recording->shard.empty()) flags += " --shard " + recording->shard;
    if (recording->tests) flags += " --tests";
    if (recording->tests && !job.decision && !recording->checkers.empty())
      flags += " --checkers " + shell_quoted(join(recording->checkers, " "));
    flags += (job.decision ? " --record " : " --out ") + job.folder;
    for (const std::string& flag : recording->project_flags) inspect += " " + shell_quoted(flag);
    inspect = fmt::format(
        "  if {0}whittle --version >/dev/null 2>&1; then {0}whittle inspect{1}{2} {3} || true; "
        "fi\n",
        job.tools, step, inspect, job.folder);
  }
  if (!job.decision)
    return fmt::format("  {}whittle-record{}{} -- {}{}", job.tools, step, flags, kRunCommand,
                       inspect);
  const auto& [file, fetch, clean_up, has_attempts_beside] = *job.decision;
  if (has_attempts_beside) flags += fmt::format(" --passed \"{}\"", parent_of(file));
  return fmt::format("{}  {}whittle run{} --target '' --decision \"{}\"{} -- {}{}{}", fetch,
                     job.tools, step, file, flags, kRunCommand, clean_up, inspect);
}

std::string mapping(const WrappedJob& job) {
  if (job.build_folders.empty()) return "";
  std::string map =
      fmt::format("{}whittle map --out {}/{}.map.json.gz", job.tools, job.folder, slug(job.key));
  if (!job.commit.empty()) map += " --commit " + shell_quoted(job.commit);
  if (!job.target.empty()) map += " --target " + job.target;
  for (const std::string& folder : job.build_folders) map += " --build-dir " + shell_quoted(folder);
  return fmt::format(
      "[ \"$whittle_job\" != 0 ] || {{ mkdir -p {} && {}; }} || echo 'whittle: made no map' >&2\n",
      job.folder, map);
}

}  // namespace

std::string in_the_same_shell(bool may_name_file) {
  const std::string as_file = R"(if [ -f "./$1" ]; then chmod +x "./$1" || true; set -- "./$1"; fi
)";
  return (may_name_file ? as_file : "") + R"(set -- -c "$1"
case $(set +o) in *'-o pipefail'*) set -- -o pipefail "$@" ;; esac
for whittle_flag in e u; do case $- in *$whittle_flag*) set -- "-$whittle_flag" "$@" ;; esac; done
set -- "${BASH:-${ZSH_NAME:-sh}}" "$@"
)";
}

std::string job_script(const WrappedJob& job) {
  std::string run = kRunCommand;
  if (job.recording || job.decision) {
    run = fmt::format(
        "if {0}{1} --version >/dev/null 2>&1; then\n{2}else\n"
        "  echo 'whittle: running {3}: no {1} on the PATH runs here' >&2\n  {4}fi\n",
        job.tools, job.decision ? "whittle" : "whittle-record", through_whittle(job),
        job.recording ? "unrecorded" : "every test", kRunCommand);
  }
  return job.first + "whittle_job=0\n" + run + mapping(job) + job.last + "exit $whittle_job";
}

}  // namespace whittle::ci
