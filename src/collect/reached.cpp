#include "collect/reached.h"

#include "base/path.h"
#include "evidence/facts.h"
#include "recorder/format.h"

namespace whittle::collect {

ReachedNames::ReachedNames(const RecordingFile& file) {
  file.for_each([&](char kind, std::string_view package, std::string_view name) {
    if (kind != kRecordDistribution) return;
    if (package.ends_with(kWordFolder)) {
      folders_.insert(std::string(name) + "/");
    } else {
      provided_.emplace(name);
    }
  });
}

// A child may have packages of its own, in a folder that the runner did not list.
std::string_view ReachedNames::inside_folder(std::string_view path) const {
  constexpr std::string_view kSite = "-packages/";
  const size_t site = path.rfind(kSite);
  size_t start = site == std::string_view::npos ? 0 : site + kSite.size();
  for (const std::string& folder : folders_) {
    if (path.starts_with(folder)) start = std::max(start, folder.size());
  }
  return start == 0 ? "" : path.substr(start);
}

std::string ReachedNames::of(char kind, std::string_view path) const {
  if (provided_.empty()) return "";
  if (kind == kRecordPackageSought) return evidence::distribution_name(path);
  const bool sought = kind == kRecordModuleSought || kind == kRecordLook;
  const bool opened = has(std::array{kRecordPath, kRecordMoved, kRecordToolRead, kRecordListed,
                                     kRecordTree, kRecordBinary, kRecordOpenedBinary,
                                     kRecordImported, kRecordImportedByRunner, kRecordUnfollowed},
                          kind);
  if (!sought && !opened) return "";
  const std::string_view inside = inside_folder(path);
  if (inside.empty()) {
    // A program that is not installed yet may be found next time.
    const std::string name = "/" + lower(name_of(path));
    const bool program = name_of(parent_of(path)) == "bin";
    return program || (opened && provided_.contains(name)) ? name : "";
  }
  const std::string_view top = inside.substr(0, inside.find('/'));
  if (top.ends_with("-info")) {
    // Every package's entry points are read, so the job compares those apart.
    const bool read = kind == kRecordPath && name_of(path) != "entry_points.txt";
    const size_t end = std::min(top.find('-'), top.rfind('.'));
    return read ? evidence::distribution_name(top.substr(0, end)) : "";
  }
  // An installer looks at all that it writes.
  return kind == kRecordLook ? "" : lower(top.substr(0, top.find('.')));
}

}  // namespace whittle::collect
