#include "containers/visit.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace whittle::recorder {
namespace {

constexpr std::string_view kVisitPrefix = "visit-";

// Of mounts within mounts, the deepest counts.
std::string through(const std::vector<Visit::Mount>& mounts, std::string Visit::Mount::*from,
                    std::string Visit::Mount::*to, const std::string& path) {
  const Visit::Mount* best = nullptr;
  for (const Visit::Mount& mount : mounts) {
    if ((path + "/").starts_with(mount.*from + "/") &&
        (best == nullptr || (mount.*from).size() > (best->*from).size()))
      best = &mount;
  }
  return best != nullptr ? best->*to + path.substr((best->*from).size()) : "";
}

bool is_alive(const std::string& folder) {
  const int fd = open((folder + "/alive").c_str(), O_RDONLY | O_CLOEXEC);
  const bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
  if (fd >= 0) close(fd);
  return locked;
}

}  // namespace

void Visit::save(const std::string& folder) const {
  std::ofstream file(folder + "/visit", std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << client << ' ' << detached << ' ' << subject << '\0';
  for (const Mount& mount : mounts) file << mount.outside << '\0' << mount.inside << '\0';
  file.flush();
  chmod((folder + "/visit").c_str(), 0644);
}

Visit Visit::load(const std::string& folder) {
  std::ifstream file(folder + "/visit", std::ios::binary);
  Visit visit;
  if (!std::getline((file >> visit.client >> visit.detached).ignore(), visit.subject, '\0'))
    throw std::runtime_error("cannot read " + folder + "/visit");
  for (Mount mount; std::getline(std::getline(file, mount.outside, '\0'), mount.inside, '\0');)
    visit.mounts.push_back(mount);
  return visit;
}

std::string Visit::to_outside(const std::string& path) const {
  const std::string found = through(mounts, &Mount::inside, &Mount::outside, path);
  return found.empty() ? path : found;
}

std::string Visit::to_inside(const std::string& path) const {
  return through(mounts, &Mount::outside, &Mount::inside, path);
}

std::string new_visit(const std::string& job_folder) {
  std::string folder = job_folder + "/" + std::string(kVisitPrefix) + "XXXXXX";
  // The container may run as any user.
  if (mkdtemp(folder.data()) == nullptr || chmod(folder.c_str(), 0777) != 0)
    throw std::runtime_error("has no room for its records");
  return folder;
}

std::vector<std::string> visits_of(const std::string& job_folder) {
  std::vector<std::string> folders;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(job_folder, ignored)) {
    if (entry.path().filename().string().starts_with(kVisitPrefix)) folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  return folders;
}

bool ask_for_tape(const std::string& folder) {
  constexpr int kPause = 20;
  constexpr int kMostMilliseconds = 60'000;
  const std::string wanted = folder + "/wanted";
  if (!is_alive(folder) || !std::ofstream(wanted)) return false;
  for (int waited = 0; waited < kMostMilliseconds && is_alive(folder); waited += kPause) {
    if (access(wanted.c_str(), F_OK) != 0) return true;
    poll(nullptr, 0, kPause);
  }
  return false;
}

}  // namespace whittle::recorder
