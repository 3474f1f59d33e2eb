#include "records.h"

#include <algorithm>
#include <filesystem>

#include "files.h"
#include "format.h"

namespace whittle::recorder {
namespace {

class Records {
 public:
  void add(char kind, std::string_view text) {
    const std::string second(text.substr(text.find('\t') + 1));
    const bool plain_path = kind == kRecordPath || kind == kRecordLook || kind == kRecordMoved;
    if (plain_path || kind == kRecordImported) files_.emplace(text);
    if (kind == kRecordPath) opened_.emplace(text);
    if (kind == kRecordPython || kind == kRecordToolRead) files_.insert(second);
    if (plain_path || kind == kRecordModuleSought) add_behind_links(kind, text);
    if (kind == kRecordHostFunction) {
      add_function(std::string(text), second);
    } else if (kind == kRecordName && text != "*") {
      all_.insert(kind + std::to_string(whittle_name_digest(text.data(), text.size())));
    } else {
      all_.insert(kind + std::string(text));
    }
  }

  std::set<std::string> finish(const std::string& root, int64_t started) {
    for (const std::string& file : files_) {
      // An id inside the checkout shows whether it was clean, which the job's own edits must not
      // spoil.
      struct stat info {};
      const bool edited = file.starts_with(root + "/") && stat(file.c_str(), &info) == 0 &&
                          info.st_ctim.tv_sec * 1000 + info.st_ctim.tv_nsec / 1000000 >= started;
      const std::string id = edited || file.ends_with(".pyc") ? "" : blob_id_of(file);
      if (!id.empty()) {
        add_pair(kRecordBlob, id, file);
      } else if (const std::string ids = opened_.contains(file) ? binary_ids_of(file) : "";
                 !ids.empty()) {
        add_pair(kRecordOpenedBinary, ids, file);
      }
    }
    return std::move(all_);
  }

 private:
  struct Binary {
    uint64_t stamp = 0;
    std::multimap<uint64_t, std::string> functions;
  };

  void add_pair(char kind, const std::string& first, const std::string& second) {
    all_.insert(std::string(1, kind).append(first).append("\t").append(second));
  }

  // The library resolves only what exists, but a missing name may lie behind a link too.
  void add_behind_links(char kind, std::string_view path) {
    const auto [folder, fresh] =
        real_folders_.try_emplace(std::string(path.substr(0, path.rfind('/'))));
    std::error_code ignored;
    if (fresh) folder->second = std::filesystem::weakly_canonical(folder->first, ignored).string();
    if (!folder->second.empty() && folder->second != folder->first)
      all_.insert(kind + folder->second + std::string(path.substr(folder->first.size())));
  }

  void add_function(const std::string& place, const std::string& path) {
    const auto [found, fresh] = binaries_.try_emplace(path);
    Binary& binary = found->second;
    if (struct stat info{}; fresh && stat(path.c_str(), &info) == 0)
      binary = {whittle_stamp(&info), functions_of(path)};
    char* stamp = nullptr;
    const auto [first, last] =
        binary.functions.equal_range(std::strtoull(place.c_str(), &stamp, 16));
    // Another file may have taken the path since.
    if (first == last || std::strtoull(stamp, nullptr, 16) != binary.stamp)
      return add_pair(kRecordHostFunction, "?", path);
    for (auto function = first; function != last; ++function)
      add_pair(kRecordHostFunction, function->second, path);
  }

  std::set<std::string> all_;
  std::set<std::string> files_;
  std::set<std::string> opened_;
  std::map<std::string, std::string> real_folders_;
  std::map<std::string, Binary> binaries_;
};

}  // namespace

std::set<std::string> records_of(const WhittleLog& log, int64_t started) {
  Records records;
  std::string_view rest(reinterpret_cast<const char*>(&log + 1),
                        std::min(log.used, log.allocated) - sizeof log);
  while (!rest.empty()) {
    const std::string_view entry = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    // With no mark, its writer was killed before it acted.
    if (entry.size() >= 2 && entry[0] == kLogRecordMark) records.add(entry[1], entry.substr(2));
  }
  return records.finish(log.root, started);
}

}  // namespace whittle::recorder
