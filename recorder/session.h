#pragma once

#include <chrono>
#include <string>

#include "log_layout.h"
#include "options.h"
#include "supervisor.h"

namespace whittle::recorder {

// In the job's folder: what a recorder in one of its containers needs to know.
constexpr const char* kJobFile = "job";

// Throws std::runtime_error.
std::string find_library();

// The scratch folder that a job's processes log into. Failures throw std::runtime_error.
class Session {
 public:
  explicit Session(Options options);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Sets the variables that load the library into the next program that this process runs.
  void enter() const;
  // Turns the log into a recording.
  void save(const Ending& ending) const;
  // In a container: leaves the log's records so far for the job's recorder.
  void save_tape() const;

 private:
  void make_scratch();
  void open_log();
  void continue_counting();
  int64_t started() const;
  std::string recording(const Ending& ending) const;

  Options options_;
  std::string library_;
  std::string folder_;
  WhittleLog* log_ = nullptr;
  WhittleLog* jobs_log_ = nullptr;  // in a container
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
};

}  // namespace whittle::recorder
