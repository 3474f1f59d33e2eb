#pragma once

#include "base/json.h"
#include "support/sandbox.h"

namespace whittle::test {

// A repository whose workflows run under act, beside a stand-in for GitHub's API. It has a remote.
// Jobs can leave text in $STATE/ran.txt.
class ActProject : public Sandbox {
 public:
  explicit ActProject(const Files& files);

  Result act(const std::string& event, const std::string& workflow, const Json& payload,
             const std::string& flags = "") const;
  // From `base` to HEAD.
  Result pull_request(const std::string& workflow, const std::string& flags = "") const;

  std::string ran() const;
  Json comments() const;
};

// act now and then loses the last line that a step prints, so tests go by its own messages.
bool job_failed(const Result& result, const std::string& name);

}  // namespace whittle::test
