#pragma once

#include <chrono>
#include <string>

#include "log_layout.h"
#include "options.h"

namespace whittle::recorder {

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
  void save(bool passed) const;

 private:
  void open_log();
  std::string recording(bool passed) const;

  Options options_;
  std::string library_;
  std::string folder_;
  WhittleLog* log_ = nullptr;
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
};

}  // namespace whittle::recorder
