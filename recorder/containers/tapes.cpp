#include "containers/tapes.h"

#include <array>
#include <fstream>

#include "containers/visit.h"
#include "format.h"
#include "log_layout.h"

namespace whittle::recorder {
namespace {

Tape read_tape(const std::string& folder) {
  const Visit visit = Visit::load(folder);
  const bool is_current = ask_for_tape(folder);
  std::array<uint64_t, 3> head{};
  static_assert(offsetof(WhittleLog, lost) == 8 && offsetof(WhittleLog, started) == 16);
  std::ifstream(folder + "/" WHITTLE_LOG_NAME, std::ios::binary)
      .read(reinterpret_cast<char*>(head.data()), sizeof head);
  const auto [used, lost, started] = head;
  std::ifstream file(folder + "/tape", std::ios::binary);
  uint64_t taped = 0;
  const std::string where = " in " + visit.subject;
  if (!(file >> taped).ignore() || started == 0)
    throw std::runtime_error("the recorder" + where + " never reported");
  if (lost != 0) throw std::runtime_error("records were lost for want of space" + where);
  if (taped != used && !is_current)
    throw std::runtime_error("a process" + where + " went on after its recorder had ended");

  Tape tape;
  int runners = 0;  // that have not ended
  for (Tape::Entry entry{};
       (file >> entry.source).ignore().get(entry.kind) &&
       std::getline(std::getline(file, entry.first, '\0'), entry.subject, '\0');) {
    if (whittle_has_form(entry.kind, kFormPath) != 0)
      entry.subject = visit.to_outside(entry.subject);
    if (entry.kind == kRecordRunner) {
      tape.client_of_runner = visit.client;
      runners += entry.first == kWordStarted ? 1 : -1;
    }
    tape.entries.push_back(entry);
  }
  if (tape.client_of_runner != 0 && visit.detached)
    tape.entries.push_back({0, kRecordNoTests, "", "anyone may read the log of its tests" + where});
  // Containers that run side by side number their runners alike, so another's end could hide this.
  if (runners != 0) tape.entries.push_back({0, kRecordNoTests, "", "a run was cut short" + where});
  return tape;
}

}  // namespace

void append_to_tape(std::string& tape, const Tape::Entry& entry) {
  tape.append(std::to_string(entry.source)).append(1, ' ').append(1, entry.kind);
  tape.append(entry.first).append(1, '\0').append(entry.subject).append(1, '\0');
}

std::vector<Tape> tapes_of(const std::string& job_folder) {
  std::vector<Tape> tapes;
  for (const std::string& folder : visits_of(job_folder)) {
    try {
      tapes.push_back(read_tape(folder));
    } catch (const std::runtime_error& error) {
      tapes.push_back({{{0, kRecordProblem, "", error.what()}}});
    }
  }
  return tapes;
}

}  // namespace whittle::recorder
