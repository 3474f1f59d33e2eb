// What the job's recorder shares with the one in a container. That is a folder for each command
// that was followed there, inside the job's folder, which the container mounts.
//
//   visit   how the container's paths relate to the job's
//   log     the live log of the container's processes
//   tape    its records, with all that needed the container's files looked up; see records.h
//   alive   locked for as long as the recorder inside can answer
//   wanted  made to ask for a tape now, and removed once there is one
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace whittle::recorder {

// Where a container has the job's folder.
constexpr const char* kJobInside = "/.whittle-job";
// In the job's folder: an empty file for each name in the top two levels of the checkout. By those,
// Python tells the project's installed packages from others', though the checkout is not mounted.
constexpr const char* kNamesFolder = "/names";
// Before its command, the recorder there gets a flag, the visit's folder, the scope, and how many
// of the command's words are the entry point.
constexpr int kWordsInside = 4;

struct Visit {
  struct Mount {
    std::string outside;
    std::string inside;
  };

  std::string subject;  // the image, container or service
  std::vector<Mount> mounts{};
  int client = 0;         // the id of the process that prints what the command does
  bool detached = false;  // none does

  // Each throws std::exception.
  void save(const std::string& folder) const;
  static Visit load(const std::string& folder);

  // A path that no mount explains stays as it is: it is the image's.
  std::string to_outside(const std::string& path) const;
  // "" if no mount holds it.
  std::string to_inside(const std::string& path) const;
};

// Makes the folder of a new visit.
std::string new_visit(const std::string& job_folder);
std::vector<std::string> visits_of(const std::string& job_folder);

// Asks a container that still runs for its tape, and waits. False if it does not answer.
bool ask_for_tape(const std::string& folder);

}  // namespace whittle::recorder
