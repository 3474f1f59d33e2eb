#pragma once

#include "support/sandbox.h"

namespace whittle::test {

using Commands = std::map<std::string, std::string>;

// A repository whose steps declare no paths, so that each runs unless its recording excuses it.
class Recorded : public Sandbox {
 public:
  // `attributes` has more of a step's YAML, such as "depends_on: a".
  Recorded(const Commands& commands, const Files& files, const Commands& attributes = {});

  Result record(const std::string& key, const std::string& command,
                const std::string& flags = "") const;
  // Publishes and deletes the recordings. Returns what `collect` printed, warnings included.
  std::string collect(const std::string& flags = "") const;
  // Records every step, which must pass, and collects.
  std::string record_all(const std::string& flags = "") const;
  // The texts of one kind of record, from all the recordings not yet collected.
  Keys records(char kind) const;

 private:
  Commands commands_;
};

}  // namespace whittle::test
