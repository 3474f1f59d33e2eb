#include "containers/inside.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "containers/visit.h"

namespace whittle::recorder {

Options options_inside(char** argv) {
  Options options;
  options.visit = argv[0];
  options.scope = std::string_view(argv[1]) == "0" ? "" : argv[1];
  options.command = argv + kWordsInside - 1;
  std::ifstream job(std::string(kJobInside) + "/" + kJobFile, std::ios::binary);
  std::string root;
  (job >> options.for_tape >> options.tests >> options.job_started).ignore();
  for (std::string* text : {&root, &options.checkers, &options.plan})
    std::getline(job, *text, '\0');
  if (!job) throw std::runtime_error("the job's folder is not mounted");
  options.root = root.empty() ? "" : Visit::load(options.visit).to_inside(root);
  if (!options.root.empty()) {
    if (std::filesystem::is_directory(options.root + "/.git")) options.git = options.root + "/.git";
    return options;
  }
  // The image has its own copy of the sources, which the job may have made since it started.
  options.job_started = 0;
  options.names = std::string(kJobInside) + kNamesFolder;
  const std::filesystem::path here = std::filesystem::current_path();
  options.root = here.has_relative_path() ? here.string() : options.visit;
  return options;
}

void serve_tapes(const Session& session, const std::string& folder) {
  const int alive = open((folder + "/alive").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
  if (alive < 0) return;
  fchmod(alive, 0644);
  if (flock(alive, LOCK_EX) != 0 || fork() != 0) return static_cast<void>(close(alive));
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "whittle-tape");
  setpgid(0, 0);
  for (int fd = 0; fd < 256; ++fd) {
    if (fd != alive) close(fd);
  }
  const std::string wanted = folder + "/wanted";
  try {
    for (;; poll(nullptr, 0, 50)) {
      if (access(wanted.c_str(), F_OK) != 0) continue;
      session.save_tape();
      unlink(wanted.c_str());
    }
  } catch (const std::exception&) {
    _exit(1);
  }
}

}  // namespace whittle::recorder
