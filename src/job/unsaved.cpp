#include "job/unsaved.h"

#include <sys/stat.h>

#include <array>

#include "base/files.h"
#include "base/json.h"
#include "base/path.h"
#include "recorder/format.h"

namespace whittle::job {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAbsent = "absent";

// Caches that follow their sources, and what a runner rewrites each time without acting on it.
bool is_bookkeeping(std::string_view path) {
  static constexpr std::array kParts{"/__pycache__",   "/.git/",          "/.whittle-",
                                     "/cache/nodeids", "/cache/stepwise", "/CTestCostData",
                                     "/.coverage"};
  return std::ranges::any_of(kParts, [&](const char* part) { return contains(path, part); }) ||
         path.starts_with("/proc/") || path.starts_with("/dev/");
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
      snapshot_(command.checkout.tree(command.commit)) {}

bool Unsaved::is_saved(std::string_view path) const {
  return path == root_ ||
         (is_below(path, root_) && snapshot_->kind(relative_to(path, root_)) != EntryKind::None);
}

std::string Unsaved::stamp_of(const std::string& path) const {
  if (path.ends_with('/')) {
    uint64_t names = 0;
    std::error_code missing;
    for (const auto& entry : fs::directory_iterator(path, missing)) {
      const std::string name = entry.path().filename();
      if (!name.starts_with('.') && name != "__pycache__" && !is_saved(entry.path().native()))
        names += stable_hash(name);
    }
    return std::to_string(names);
  }
  struct stat info {};
  if (stat(path.c_str(), &info) != 0) return std::string(kAbsent);
  if (!S_ISREG(info.st_mode)) return "present";
  return fmt::format("{} {} {}.{}", info.st_size, info.st_ino, info.st_ctim.tv_sec,
                     info.st_ctim.tv_nsec);
}

void Unsaved::require_same() {
  if (!fs::exists(file_)) throw Error("this is the command's first run");
  const Json saved = Json::from_cbor(read_file(file_));
  const auto stamps = saved.at("stamps").get<decltype(stamps_)>();
  for (const auto& [path, stamp] : stamps) {
    // The snapshots differ by a file that has entered one.
    if ((!path.ends_with('/') && is_saved(path)) || stamp_of(path) == stamp) continue;
    if (contains(path, "-packages/")) throw Error("the installed packages changed");
    throw Error(fmt::format("{} changed", is_below(path, root_) ? relative_to(path, root_) : path));
  }
  stamps_ = stamps;
  steers_itself_ = saved.at("steers_itself");
}

void Unsaved::add(const std::string& path, const Paths& made, fs::file_time_type start) {
  const bool listing = path.ends_with('/');
  for (std::string_view part = path; !part.empty(); part = parent_of(part)) {
    if (made.contains(part)) return;
  }
  const bool saved = !listing && is_saved(path);
  const std::string stamp = stamp_of(path);
  const bool is_file = !listing && is_digit(stamp[0]);
  if ((is_file && changed_since(path, start)) || (saved && stamp == kAbsent))
    throw Error(path + " changed while the tests ran");
  // Temporary files come and go in a folder that the run itself was busy in.
  const bool passing = !is_file && !is_at_or_below(path, root_) &&
                       changed_since(listing ? path : std::string(parent_of(path)), start);
  if (!saved && !passing) stamps_[path] = stamp;
}

void Unsaved::add_run(fs::file_time_type start) {
  Paths used;
  Paths read;
  Paths made;
  for (const auto& [path, stamp] : std::exchange(stamps_, {})) used.insert(path);
  command_.for_each_record([&](char kind, std::string_view text) {
    if (!text.starts_with('/') || is_bookkeeping(text)) return;
    const std::string path = plain_path(text);
    switch (kind) {
      case kRecordMade:
      case kRecordCreated:
      case kRecordAltered:
        made.insert({path, fs::weakly_canonical(path)});
        break;
      case kRecordListed:
        used.insert(path + "/");
        break;
      case kRecordModuleSought:
        used.insert(std::string(parent_of(path)) + "/");
        break;
      case kRecordTree:
      case kRecordNames: {
        used.insert(path);
        std::error_code missing;
        // A library's whole folder of translations, for one, is not worth the walk.
        if (!is_at_or_below(path, root_)) break;
        for (const auto& entry : fs::recursive_directory_iterator(path, missing)) {
          if (!is_bookkeeping(entry.path().native())) used.insert(entry.path());
        }
        break;
      }
      case kRecordPath:
        read.insert(path);
        [[fallthrough]];
      default:
        used.insert(path);
    }
  });
  for (const std::string& path : used) add(path, made, start);
  steers_itself_ = false;
  for (const std::string& path : read) {
    if (!made.contains(path) || !is_below(path, root_) || !fs::exists(path)) continue;
    steers_itself_ = true;
    if (!is_saved(path)) stamps_[path] = stamp_of(path);
  }
}

void Unsaved::save() const {
  const auto bytes = Json::to_cbor({{"stamps", stamps_}, {"steers_itself", steers_itself_}});
  write_file_atomically(file_, std::string(bytes.begin(), bytes.end()));
}

}  // namespace whittle::job
