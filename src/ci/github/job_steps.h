// What one leg of a job does, and how much of that a recording would see.
//
// The recorder sees only the `run` steps after whittle's action. A recording may allow skipping the
// job only if all else that the job does is understood, and is the same in a pull request as on
// main.
//
//   - uses: actions/setup-python@v5    is known to read .python-version, so that file runs the job
//   - run: pytest                      is recorded
//   - run: ./check ${{ github.ref }}   may do other work in a pull request: NotRecorded::EventValue
//   - uses: acme/deploy@v1             is in no rule pack, so it may read anything
#pragma once

#include "ci/github/expression.h"
#include "ci/read_context.h"

namespace whittle::ci::github {

// What the inputs of a called workflow or an action depend on, by their names in lower case. That
// counts only where one is used, so a branch's name may go into a cache's key.
class InputSources {
 public:
  // With no caller, the inputs are the event's.
  explicit InputSources(bool called = false) : called_(called) {}

  // `outer` is the caller's.
  void set(std::string_view name, const References& references, const InputSources& outer);
  // `references`, and all that the inputs among them depend on.
  References behind(References references) const;

 private:
  bool called_;
  std::map<std::string, References> sources_;
};

struct Leg {
  yaml::Node started;  // the workflow that the event starts
  yaml::Node workflow;
  yaml::Node job;
  Json context;  // `matrix` and `inputs`
  InputSources from_caller;
  bool same_on_main;  // the user declares that the event changes nothing that it does
};

// What the action needs to know of the leg that it runs in.
struct HookInfo {
  size_t scripts = 0;        // the scripts after it that every passing job starts
  bool only_scripts = true;  // nothing would miss what they make
  bool reports_coverage = false;
  bool reads_event = false;  // whatever the config says of that
  std::string runner{};      // its labels, if the workflow tells them
  std::string file{};        // what the action is told, where two called workflows share a job's id
  bool hooked = false;       // it has the action
};

// Fills in the step's work and the paths that it names, and adds its local actions to its
// definition. Throws InputError.
HookInfo read_job_steps(const Leg& leg, ReadContext& reading, pipeline::Step& step);

}  // namespace whittle::ci::github
