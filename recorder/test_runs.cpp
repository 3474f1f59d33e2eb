#include "test_runs.h"

#include <algorithm>

#include "format.h"

namespace whittle::recorder {

bool TestRuns::add(char kind, const std::string& first, const std::string& text) {
  const auto process = [&](const std::string& id) {
    const auto found = by_id_.find(id);
    return found != by_id_.end() ? found->second : nullptr;
  };
  switch (kind) {
    case kRecordJobsLog:
      jobs_logs_.insert(text);
      return true;
    case kRecordProcess: {
      const size_t space = text.find(' ');
      Process started{text.substr(space + 1), process(text.substr(0, space))};
      // An exec follows the program that had the id.
      if (const Process* before = process(first)) started.parent = before;
      by_id_[first] = &processes_.emplace_back(std::move(started));
      return true;
    }
    case kRecordInput:
      if (Process* own = process(first)) own->input = text;
      return true;
    case kRecordOutput:
      if (Process* own = process(first)) own->outputs.push_back(text);
      return true;
    case kRecordRun:
      if (text != kWordStarted) {
        ran_test_[first] |= text == kWordTestRan;
      } else if (const Process* own = process(first)) {
        runners_.push_back(own);
      }
      return true;
    default:
      return false;
  }
}

// A pipe that is nobody's input is read by the ancestor that made it, as in `$(pytest)`. That is
// null if it is not known.
std::vector<const TestRuns::Process*> TestRuns::readers_of(const std::string& pipe,
                                                           const Process& writer) const {
  std::vector<const Process*> readers;
  for (const Process& process : processes_) {
    if (process.input == pipe && std::ranges::count(process.outputs, pipe) == 0)
      readers.push_back(&process);
  }
  const Process* maker = &writer;
  while (maker != nullptr && std::ranges::count(maker->outputs, pipe) > 0) maker = maker->parent;
  return readers.empty() ? std::vector{maker} : readers;
}

void TestRuns::conclude(const std::function<void(char, const std::string&)>& keep) const {
  if (std::ranges::any_of(ran_test_, [](auto& run) { return !run.second; }))
    keep(kRecordTrait, kWordRunSkipped);
  std::set<std::string> followed = jobs_logs_;
  for (std::vector<const Process*> pending = runners_; !pending.empty();) {
    const Process& writer = *pending.back();
    pending.pop_back();
    for (const std::string& stream : writer.outputs) {
      if (!followed.insert(stream).second) continue;
      if (stream.starts_with('/') && !stream.starts_with("/dev/") &&
          !stream.ends_with(" (deleted)")) {
        keep(kRecordTestLog, stream);
        continue;
      }
      for (const Process* reader : readers_of(stream, writer)) {
        keep(kRecordOutputReader, reader != nullptr ? reader->name : "a subshell");
        if (reader != nullptr) pending.push_back(reader);
      }
    }
  }
}

}  // namespace whittle::recorder
