#include "support/act.h"

#include "base/files.h"

namespace whittle::test {

ActProject::ActProject(const Files& files) : Sandbox(files) {
  must("git clone -q --bare . ../origin && git remote add origin $PWD/../origin");
  write({{"../state/api.json", R"({"comments": [], "jobs": [], "labels": []})"}});
}

Result ActProject::act(const std::string& event, const std::string& workflow, const Json& payload,
                       const std::string& flags) const {
  write({{"../state/event.json", payload.dump()}, {"../state/ran.txt", ""}});
  return shell("rm -rf ../state/uploads; timeout 300 unshare -rn python3 -B " WHITTLE_SOURCE
               "/tests/pipelines/stand_ins/github.py ../state " +
               event + " .github/workflows/" + workflow + " " + flags + " 2>&1");
}

Result ActProject::pull_request(const std::string& workflow, const std::string& flags) const {
  const Json request{
      {"number", 7}, {"base", {{"sha", base}}}, {"head", {{"sha", must("git rev-parse HEAD")}}}};
  return act("pull_request", workflow, {{"pull_request", request}}, flags);
}

std::string ActProject::ran() const { return read_file(scratch + "/state/ran.txt"); }

Json ActProject::comments() const {
  return read_json_file(scratch + "/state/api.json").at("comments");
}

bool job_failed(const Result& result, const std::string& name) {
  return any(lines_of(result.out), [&](std::string_view line) {
    return contains(line, "/" + name) && line.ends_with("Job failed");
  });
}

}  // namespace whittle::test
