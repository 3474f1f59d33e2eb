#include "job/unsaved.h"

#include <sys/stat.h>

#include "base/files.h"
#include "base/json.h"
#include "base/path.h"
#include "recorder/format.h"

namespace whittle::job {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAbsent = "absent";
constexpr std::string_view kAsSaved = "as saved";
constexpr std::string_view kNotAsSaved = "saved, but holds ";

config::Config config_of(const OneCommand& command) {
  const std::string& file = command.project.config;
  return config::load(config::parse(file, read_file(file)), command.project.pipelines,
                      *command.checkout.tree(command.commit));
}

std::string plain_path(std::string_view path) { return "/" + clamped_path(path); }

bool changed_since(const fs::path& path, fs::file_time_type start) {
  std::error_code missing;
  const auto time = fs::last_write_time(path, missing);
  return !missing && time >= start;
}

}  // namespace

Unsaved::Unsaved(const OneCommand& command)
    : command_(command),
      file_(command.folder + "unsaved"),
      root_(command.checkout.root),
      ids_(command.checkout.opened().ids(command.commit)),
      missing_(missing_files()),
      bookkeeping_(config_of(command).known.bookkeeping) {}

Strings Unsaved::missing_files() const {
  Strings paths;
  for (const auto& [path, id] : ids_) {
    if (struct stat info{}; lstat((root_ + "/" + path).c_str(), &info) != 0) paths.push_back(path);
  }
  return paths;
}

bool Unsaved::is_saved(std::string_view path) const {
  if (!is_below(path, root_)) return path == root_;
  const std::string own(relative_to(path, root_));
  const auto inside = ids_.lower_bound(own + "/");
  return ids_.contains(own) || (inside != ids_.end() && is_below(inside->first, own));
}

std::string Unsaved::stamp_of(const std::string& path) const {
  if (path.ends_with('*')) {
    const std::string folder(parent_of(path));
    const std::string_view start = name_of(path).substr(0, name_of(path).size() - 1);
    uint64_t names = 0;
    std::error_code missing;
    for (const auto& entry : fs::directory_iterator(folder, missing)) {
      const std::string name = entry.path().filename();
      // Editors and tools keep their hidden files among the sources.
      if (name.starts_with(start) && name != "__pycache__" && !is_saved(entry.path().native()) &&
          !(name.starts_with('.') && is_saved(folder)))
        names += stable_hash(name);
    }
    return std::to_string(names);
  }
  struct stat info {};
  if (stat(path.c_str(), &info) != 0) return std::string(kAbsent);
  if (!is_saved(path))
    return S_ISREG(info.st_mode) ? fmt::format("{} {} {}.{}", info.st_size, info.st_ino,
                                               info.st_ctim.tv_sec, info.st_ctim.tv_nsec)
                                 : "present";
  if (!S_ISREG(info.st_mode) || fs::is_symlink(path)) return std::string(kAsSaved);
  // git may have been told to overlook the file, or to change its line ends.
  const std::string id = git::blob_id(read_file(path));
  return id == ids_.at(std::string(relative_to(path, root_))) ? std::string(kAsSaved)
                                                              : std::string(kNotAsSaved) + id;
}

void Unsaved::require_first_run_kept() const {
  if (!fs::exists(file_)) throw Error("this is the command's first run");
}

void Unsaved::require_same(const std::set<std::string>& compared) {
  const Json saved = Json::from_cbor(read_file(file_));
  const auto stamps = saved.at("stamps").get<decltype(stamps_)>();
  for (const auto& [path, was] : stamps) {
    const std::string now = stamp_of(path);
    const bool snapshots_tell =
        now == kAsSaved ? !was.starts_with(kNotAsSaved) : was == kAsSaved && !is_saved(path);
    if (now == was || snapshots_tell || (was != kAbsent && compared.contains(path))) continue;
    if (contains(path, "-packages/")) throw Error("the installed packages changed");
    throw Error(fmt::format("{} changed", is_below(path, root_) ? relative_to(path, root_) : path));
  }
  stamps_ = stamps;
  steers_itself_ = saved.at("steers_itself");
}

Unsaved::Run Unsaved::read_run() const {
  Run run;
  command_.for_each_record([&](char kind, std::string_view text) {
    if (!text.starts_with('/')) return;
    const std::string path = plain_path(text);
    if (kind == kRecordMade || kind == kRecordCreated || kind == kRecordAltered) {
      run.made.insert({path, fs::weakly_canonical(path)});
      run.written_in.emplace(parent_of(path));
    } else if (kind == kRecordListed) {
      // pytest 7 lists the folders above the checkout on its way down.
      if (!is_below(root_, path)) run.used.insert(path + "/*");
    } else if (kind == kRecordModuleSought) {
      run.used.insert((contains(path, "-packages/") ? std::string(parent_of(path)) + "/" : path) +
                      "*");
    } else {
      run.used.insert(path);
    }
    if (kind == kRecordPath) run.read.insert(path);
    // A whole folder of the system's, such as that of its translations, is not worth the walk.
    if ((kind != kRecordTree && kind != kRecordNames) || !is_at_or_below(path, root_)) return;
    std::error_code missing;
    for (const auto& entry : fs::recursive_directory_iterator(path, missing))
      run.used.insert(entry.path());
  });
  return run;
}

void Unsaved::add_run(fs::file_time_type start) {
  const auto refuse = [](const std::string& path) {
    throw Error(path + " changed while the tests ran");
  };
  Strings gone;
  std::ranges::set_difference(missing_files(), missing_, std::back_inserter(gone));
  if (!gone.empty()) refuse(gone.front());
  Run run = read_run();
  for (const auto& [path, stamp] : std::exchange(stamps_, {})) run.used.insert(path);
  const std::string temporary = plain_path(fs::temp_directory_path().native());
  steers_itself_ = false;
  for (const std::string& path : run.used) {
    const std::string_view made = holder_of(path, run.made);
    const std::string folder(parent_of(made.empty() ? path : made));
    if (bookkeeping_.match(path) || path.starts_with("/proc/") || path.starts_with("/dev/") ||
        (folder == temporary && !is_at_or_below(path, root_) &&
         (!made.empty() || !fs::exists(path))))
      continue;
    const std::string stamp = stamp_of(path);
    const bool read_here = run.read.contains(path) && is_below(path, root_);
    if (!made.empty()) {
      if (stamp == kAbsent && run.made.contains(path)) continue;
      steers_itself_ = steers_itself_ || (read_here && run.made.contains(path));
    } else if (fs::is_regular_file(path) ? changed_since(path, start)
                                         : read_here && !run.written_in.contains(folder) &&
                                               changed_since(folder, start) && stamp == kAbsent) {
      refuse(path);
    }
    stamps_[path] = stamp;
  }
}

void Unsaved::save() const {
  const auto bytes = Json::to_cbor({{"stamps", stamps_}, {"steers_itself", steers_itself_}});
  write_file_atomically(file_, std::string(bytes.begin(), bytes.end()));
}

}  // namespace whittle::job
