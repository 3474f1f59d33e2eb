#include "session.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "containers/tapes.h"
#include "containers/visit.h"
#include "format.h"
#include "records.h"

namespace whittle::recorder {
namespace {

namespace fs = std::filesystem;

constexpr struct {
  const char* path;
  const char* text;
} kPythonPart[] = {
#include "python_part.inc"
};

[[noreturn]] void fail(const std::string& what) {
  throw std::runtime_error(what + ": " + std::strerror(errno));
}

// A file that root leaves in a mounted checkout breaks every later job of the agent that owns it.
void give_to_parents_owner(const fs::path& path) {
  struct stat parent {};
  if (geteuid() != 0 || stat(path.parent_path().c_str(), &parent) != 0) return;
  [[maybe_unused]] const int status = chown(path.c_str(), parent.st_uid, parent.st_gid);
}

void make_folders(const fs::path& folder) {
  if (fs::is_directory(folder)) return;
  make_folders(folder.parent_path());
  if (mkdir(folder.c_str(), 0777) != 0 && !fs::is_directory(folder))
    fail("cannot make " + folder.string());
  give_to_parents_owner(folder);
}

void write_file(const std::string& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!file.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush()) {
    const int cause = errno;
    unlink(path.c_str());
    errno = cause;
    fail("cannot write " + path);
  }
}

}  // namespace

std::string find_library() {
  const fs::path folder = fs::canonical("/proc/self/exe").parent_path();
  std::string path = (folder / "libwhittle-record.so").string();
  if (!fs::exists(path))
    path = (folder.parent_path() / "lib/whittle/libwhittle-record.so").string();
  if (!fs::exists(path) || path.find(':') != std::string::npos)
    throw std::runtime_error(path + " is missing, or has a colon in its path");
  return path;
}

void Session::make_scratch() {
  fs::path existing = "/tmp";
  if (!options_.out.empty()) {
    find_checkout(options_);
    existing = options_.out = fs::absolute(options_.out).lexically_normal().string();
    // The folder is made only at the end, where the job cannot come across it.
    while (!fs::exists(existing)) existing = existing.parent_path();
    std::string probe = (existing / ".whittle-XXXXXX").string();
    if (mkdtemp(probe.data()) == nullptr) fail("cannot write to " + options_.out);
    rmdir(probe.c_str());
  }
  // Outside the checkout if possible, where the job's own tools would come across it.
  const char* temporary = std::getenv("TMPDIR");
  for (const std::string& parent :
       {std::string(temporary != nullptr ? temporary : "/tmp"), existing.string()}) {
    folder_ = fs::absolute(parent + "/.whittle-XXXXXX").lexically_normal().string();
    if (folder_.find(':') == std::string::npos && mkdtemp(folder_.data()) != nullptr) break;
    folder_.clear();
  }
  if (folder_.empty()) fail("cannot make a scratch folder");
}

Session::Session(Options options)
    : options_(std::move(options)), library_(find_library()), folder_(options_.visit) {
  if (folder_.empty()) make_scratch();
  try {
    open_log();
    const bool records = !options_.out.empty() || options_.for_tape;
    if (!options_.visit.empty()) continue_counting();
    write_file(folder_ + "/" + kJobFile,
               std::string(records ? "1 " : "0 ") + (options_.tests ? "1 " : "0 ") +
                   std::to_string(started()) + " " + options_.root + '\0' + options_.checkers +
                   '\0' + options_.plan + '\0');
    chmod((folder_ + "/" + kJobFile).c_str(), 0644);
    for (const auto& [path, text] : kPythonPart)
      write_file(folder_ / fs::path(path).filename(), text);
    if (options_.tests || !options_.plan.empty()) {
      const std::string& sources = options_.names.empty() ? options_.root : options_.names;
      const std::string here = fs::current_path().string();
      write_file(folder_ + "/plan", "root " + (sources.empty() ? here : sources) + "\nfolder " +
                                        here + "\n" + options_.plan);
    }
  } catch (const std::exception&) {
    if (options_.visit.empty()) fs::remove_all(folder_);
    throw;
  }
}

int64_t Session::started() const {
  using std::chrono::milliseconds;
  return options_.job_started != 0 ? options_.job_started
                                   : duration_cast<milliseconds>(start_.time_since_epoch()).count();
}

// Runners are numbered through the whole job, and no two processes may share their scopes.
void Session::continue_counting() {
  constexpr uint64_t kProcesses = 1 << 12;
  const int fd = open((std::string(kJobInside) + "/" WHITTLE_LOG_NAME).c_str(), O_RDWR | O_CLOEXEC);
  void* mapped = mmap(nullptr, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (mapped == MAP_FAILED) fail("cannot join the job's log");
  close(fd);
  jobs_log_ = static_cast<WhittleLog*>(mapped);
  log_->counters[0] = __atomic_fetch_add(&jobs_log_->counters[0], kProcesses, __ATOMIC_RELAXED);
  log_->counters[1] = jobs_log_->counters[1];
}

void Session::open_log() {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < kLogMapped)
    throw std::runtime_error("the limit on file size is too low");
  const std::string path = folder_ + "/" WHITTLE_LOG_NAME;
  const int fd = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (fd < 0) fail("cannot make " + path);
  // The job may switch to another user, who can find the folder only through its environment.
  if (options_.visit.empty()) chmod(folder_.c_str(), 0755);
  fchmod(fd, 0666);
  errno = posix_fallocate(fd, 0, kLogMapped);
  void* mapped = errno == 0 ? mmap(nullptr, kLogMapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                            : MAP_FAILED;
  close(fd);
  if (mapped == MAP_FAILED) fail("cannot make room for " + path);
  log_ = static_cast<WhittleLog*>(mapped);
  log_->used = sizeof(WhittleLog);
  log_->per_test = options_.tests || !options_.plan.empty() ? 1 : 0;
  Dl_info linker{};
  if (struct stat info{}; dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &linker) != 0 &&
                          stat(linker.dli_fname, &info) == 0)
    log_->linker = whittle_stamp(&info);
  fs::canonical("/proc/self/exe").string().copy(log_->recorder, sizeof log_->recorder - 1);
  options_.root.copy(log_->root, sizeof log_->root - 1);
  options_.checkers.copy(log_->checkers, sizeof log_->checkers - 1);
  options_.git.copy(log_->git, sizeof log_->git - 1);
}

Session::~Session() {
  std::error_code ignored;
  if (jobs_log_ == nullptr) {
    fs::remove_all(folder_, ignored);
    return;
  }
  jobs_log_->counters[1] = std::max(jobs_log_->counters[1], log_->counters[1]);
  // The job's user may not be able to.
  fs::remove_all(folder_ + "/__pycache__", ignored);
  if (!options_.for_tape) fs::remove(folder_ + "/" WHITTLE_LOG_NAME, ignored);
}

void Session::enter() const {
  const char* own = std::getenv("LD_AUDIT");
  std::string list = own != nullptr ? own : "";
  // A script may hand all the job's variables to its container.
  if (!options_.visit.empty() && list.find("libwhittle-record.so") != std::string::npos)
    list.clear();
  if (list.find("libwhittle-record.so") == std::string::npos)
    list += (list.empty() ? "" : ":") + library_;
  setenv("LD_AUDIT", list.c_str(), 1);
  setenv(WHITTLE_FOLDER_VARIABLE, folder_.c_str(), 1);
  unsetenv(WHITTLE_SCOPE_VARIABLE);
  if (!options_.scope.empty()) setenv(WHITTLE_SCOPE_VARIABLE, options_.scope.c_str(), 1);
  unsetenv(WHITTLE_RUNNER_VARIABLE);
}

std::string Session::recording(const Ending& ending) const {
  using std::chrono::milliseconds;
  const auto now = std::chrono::system_clock::now();
  std::string out = WHITTLE_RECORDING_MAGIC;
  out += '\0';
  const auto add = [&](char kind, const std::string& text) {
    out.append(1, kind).append(text).append(1, '\0');
  };
  const std::vector<std::pair<std::string, std::string>> fields{
      {"step", options_.step},
      {"variant", options_.variant},
      {"shard", options_.shard},
      {"job", options_.job},
      {"attempt", options_.attempt},
      {"system", WHITTLE_SYSTEM},
      {"entries", "true"},
      {"installers", "true"},
      {"commit", options_.commit},
      {"root", options_.root},
      {"passed", ending.status == 0 && !ending.interrupted ? "true" : "false"},
      {"started", std::to_string(started())},
      {"milliseconds", std::to_string(duration_cast<milliseconds>(now - start_).count())}};
  for (const auto& [name, value] : fields)
    add(kRecordField, std::string(name).append("\t").append(value));
  // A shell gives its command's signal as a status above 128.
  if (WIFSIGNALED(ending.status) || WEXITSTATUS(ending.status) > 128)
    add(kRecordField, "crashed\ttrue");
  if (options_.proposed_change) add(kRecordField, "proposal\ttrue");
  if (options_.proposed_change) add(kRecordField, "pull_request\t" + options_.pull_request);
  if (!options_.ground.empty()) add(kRecordField, "ground\t" + options_.ground);
  add(kRecordField, "statements\ttrue");
  if (options_.tests) add(kRecordField, "tests\ttrue");
  std::ifstream log(folder_ + "/" WHITTLE_LOG_NAME, std::ios::binary);
  if (!log.seekg(sizeof(WhittleLog))) fail("the job removed the log");
  out +=
      records_of(log, log_->used - sizeof(WhittleLog), options_.root, started(), tapes_of(folder_));
  if (log_->lost != 0) add(kRecordProblem, "records were lost for want of space");
  if (log_->started == 0) add(kRecordProblem, "the recorder's library did not load");
  add(kRecordEnd, std::to_string(whittle_checksum(out.data(), out.size())));
  return out;
}

void Session::save_tape() const {
  const uint64_t used = log_->used;
  std::ifstream log(folder_ + "/" WHITTLE_LOG_NAME, std::ios::binary);
  if (!log.seekg(sizeof(WhittleLog))) fail("the job removed the log");
  const std::string part = folder_ + "/tape" + std::to_string(getpid());
  write_file(part, std::to_string(used) + " " +
                       tape_of(log, used - sizeof(WhittleLog), options_.root, started(),
                               tapes_of(folder_)));
  chmod(part.c_str(), 0644);
  fs::rename(part, folder_ + "/tape");
}

void Session::save(const Ending& ending) const {
  std::string name = options_.step.substr(0, 100);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; },
      '_');
  make_folders(options_.out);
  const std::string path = options_.out + "/" + name + "-" +
                           std::to_string(start_.time_since_epoch().count()) + "-" +
                           folder_.substr(folder_.size() - 6);
  write_file(path + ".part", recording(ending));
  give_to_parents_owner(path + ".part");
  fs::rename(path + ".part", path + WHITTLE_RECORDING_SUFFIX);
}

}  // namespace whittle::recorder
