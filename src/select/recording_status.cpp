#include "select/recording_status.h"

#include <map>

namespace whittle::select {

std::string_view RecordingStatus::remedy() const {
  static const std::map<std::string_view, std::string_view> remedies{
      {"whole", ""},
      {"no-recording", "record it on main, with generate --record"},
      {"job-failed", "it is recorded again when it next passes"},
      {"jobs-missing", "give collect the recordings of all its jobs"},
      {"dirty-checkout", "make that edit inside the recorded command"},
      {"unfollowed-program",
       "list the program under harmless, or what it reads under reads, or record inside its "
       "container"},
      {"records-lost", "give the job room in TMPDIR, or else let its declared paths decide"},
      {"tests-skipped", "record it where its tests can run"},
      {"unseen-plugin", "list it there, if it runs none of the project's code"},
      {"unseen-commands", "put all its commands in one script, and record that"},
      {"unseen-steps", "put the action straight after the checkout, and use bash or sh"},
      {"event-expression",
       "move that into a job of its own, or set same_on_main if it changes no test"},
      {"run-time-expression", "it can still leave tests out, once it has started"},
      {"other-variant", "record it with this target and variant"},
      {"two-backends", "give the step a target"},
      {"other-system",
       "only Linux is recorded, so record it on its own architecture or declare its paths"}};
  const auto found = remedies.find(code);
  return found != remedies.end() ? found->second : "record it again";
}

}  // namespace whittle::select
