// The records that a job's containers made, on their way into its recording.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace whittle::recorder {

struct Tape {
  struct Entry {
    uint64_t source;  // the hash of the log's record that gave it, by which a scope names that
    char kind;
    std::string first;
    std::string subject;
  };

  std::vector<Entry> entries;  // with the job's paths
  int client_of_runner = 0;    // the client's process, if tests ran in the container
};

void append_to_tape(std::string& tape, const Tape::Entry& entry);

// One for each visit. That of a container which left too little says so in a record.
std::vector<Tape> tapes_of(const std::string& job_folder);

}  // namespace whittle::recorder
