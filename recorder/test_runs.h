// What became of each run of a test runner: whether a test ran in it, and where its output went.
//
// Say the job is `pytest | tee log | grep -q passed`. pytest's output is a pipe that is the input
// of tee, whose own outputs are a file and a pipe to grep. So the readers are tee and grep, and
// the log is a file that holds the output. `collect` knows which readers only show it.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace whittle::recorder {

class TestRuns {
 public:
  // False for a kind of record that is not about this.
  bool add(char kind, const std::string& first, const std::string& text);
  void conclude(const std::function<void(char kind, const std::string& text)>& keep) const;

 private:
  struct Process {
    std::string name;
    const Process* parent = nullptr;  // null for a fork that started no program
    std::string input{};
    std::vector<std::string> outputs{};
  };

  std::vector<const Process*> readers_of(const std::string& pipe, const Process& writer) const;

  std::deque<Process> processes_;
  std::map<std::string, Process*> by_id_;  // the latest
  std::set<std::string> jobs_logs_{"", "/dev/null"};
  std::vector<const Process*> runners_;
  std::map<std::string, bool> ran_test_;  // by the runner's id
};

}  // namespace whittle::recorder
