// Turns the live log into a recording's records. Hooks must be quick and cannot allocate, so they
// log only what they have at hand, and the rest is looked up here, once the job has ended.
//
// Say the log has "imported /src/calc.py" and "entered 0x1130 of /src/libm.so". The first gains a
// record of the file's git blob id, by which an installed copy is traced to its source. The second
// becomes "entered add", by the binary's symbols. A scope that used one of the log's records is
// given all that came of it.
#include "records.h"

#include <filesystem>
#include <optional>
#include <set>

#include "files.h"
#include "format.h"
#include "installers.h"
#include "log_layout.h"
#include "scopes.h"
#include "test_runs.h"

namespace whittle::recorder {
namespace {

namespace fs = std::filesystem;

class Records {
 public:
  // `tape` receives each record too, unless it is null.
  Records(const std::string& root, std::string* tape) : root_(root), tape_(tape) {}

  void add_all(std::istream& log, uint64_t size, const std::vector<Tape>& tapes) {
    uint64_t read = 0;
    for (std::string entry; read < size && std::getline(log, entry, '\0');
         read += entry.size() + 1) {
      // With no mark, its writer was killed before it acted.
      if (entry.size() >= 2 && entry[0] == kLogRecordMark)
        add(entry[1], std::string_view(entry).substr(2));
    }
    for (const Tape& tape : tapes) {
      // Whoever reads what the client prints reads what the container's runners did.
      if (tape.client_of_runner != 0)
        runs_.add(kRecordRun, std::to_string(tape.client_of_runner), kWordStarted);
      for (const Tape::Entry& entry : tape.entries) {
        source_ = entry.source;
        entry.kind == kRecordUses ? add_uses(entry.subject)
                                  : keep(entry.kind, entry.first, entry.subject);
      }
    }
  }

  // `text` has a NUL after it.
  void add(char kind, std::string_view text) {
    if (kind == kRecordUses) return add_uses(text);
    source_ = log_hash(kind, nullptr, text.data());
    const size_t tab = whittle_has_two_parts(kind) ? text.find('\t') : std::string_view::npos;
    const std::string first(tab == std::string_view::npos ? "" : text.substr(0, tab));
    const std::string subject(text.substr(tab + 1));
    if (runs_.add(kind, first, subject)) return;
    if (kind == kRecordBinary) loaded_.insert(subject);
    if (kind == kRecordHostFunction) return add_function(first, subject);
    if (kind == kRecordName && subject != "*")
      return keep(kind, "", std::to_string(whittle_name_digest(subject.data(), subject.size())));
    if (kind == kRecordLookedUp)
      return keep(kind, std::to_string(whittle_name_digest(first.data(), first.size())), subject);
    if (kind == kRecordAwaited) return static_cast<void>(expected_.insert(subject));
    keep(kind, first, subject);
    if (kind == kRecordPath || kind == kRecordMoved || kind == kRecordBinary ||
        kind == kRecordImported || kind == kRecordImportedByRunner || kind == kRecordMade ||
        kind == kRecordCreated || kind == kRecordAltered)
      to_mark_.insert(subject);
    if (kind == kRecordPath) files_[subject] = Use::AsData;
    if (whittle_has_form(kind, kFormRead)) files_[subject] = std::max(files_[subject], Use::Read);
    // A file outside the checkout that was only looked at is hardly a copy of one inside it.
    if (kind == kRecordLook && (subject.ends_with(".py") || is_inside(subject)))
      files_.try_emplace(subject);
    if (kind == kRecordPath || kind == kRecordLook || kind == kRecordMoved ||
        kind == kRecordModuleSought)
      add_behind_links(kind, subject);
  }

  std::string finish(int64_t started) {
    source_ = 0;
    for (const auto& [file, use] : files_) identify(file, use, started);
    for (const std::string& file : to_mark_) add_mark(file, started);
    for (const auto& [binary, package] : packages_of(loaded_))
      keep(kRecordInstalled, package, binary);
    runs_.conclude([&](char kind, const std::string& text) { keep(kind, "", text); });
    for (const std::string& program : expected_) {
      const auto records = by_subject_.find(program);
      if (records == by_subject_.end() || !records->second.contains(kRecordBinary))
        keep(kRecordUnfollowed, "has a dynamic linker of its own, and never reported", program);
    }
    std::string out;
    uint32_t count = 0;
    for (auto& [subject, records] : by_subject_) {
      if (is_only_sought_in_scratch(subject, records)) {
        for (auto& [kind, firsts] : records) firsts.begin()->second = Scopes::kDropped;
        continue;
      }
      const bool shared = records.size() > 1 || records.begin()->second.size() > 1;
      if (shared) out.append(1, kRecordSubject).append(subject).append(1, '\0');
      for (auto& [kind, firsts] : records) {
        for (auto& [first, number] : firsts) {
          number = count++;
          out.append(1, kind).append(first).append(whittle_has_two_parts(kind) ? "\t" : "");
          out.append(shared ? "" : subject).append(1, '\0');
        }
      }
    }
    return out + scopes_.records();
  }

 private:
  enum class Use { Look, Read, AsData };
  struct Binary {
    uint64_t stamp = 0;
    std::multimap<uint64_t, std::string> functions;
  };

  void keep(char kind, const std::string& first, const std::string& subject) {
    scopes_.gave(source_, &by_subject_[subject][kind][first]);
    if (tape_ != nullptr) append_to_tape(*tape_, {source_, kind, first, subject});
  }

  void add_uses(std::string_view text) {
    scopes_.add_uses(text);
    if (tape_ != nullptr) append_to_tape(*tape_, {0, kRecordUses, "", std::string(text)});
  }

  // A compiler tries every header in its temporary folder first. Nothing of the repository's can
  // appear in a folder that the job removed again, unless the job is seen to put it there.
  template <class Kinds>
  bool is_only_sought_in_scratch(const std::string& path, const Kinds& records) {
    static const std::string scratch = fs::temp_directory_path(ignored_).string() + "/tmp";
    const size_t end = path.find('/', scratch.size());
    if (!path.starts_with(scratch) || end == std::string::npos) return false;
    for (const auto& [kind, firsts] : records) {
      if (kind != kRecordPath && kind != kRecordLook) return false;
    }
    const auto [folder, inserted] = removed_.try_emplace(path.substr(0, end));
    if (inserted) folder->second = !fs::exists(folder->first, ignored_);
    return folder->second;
  }

  bool is_inside(const std::string& path) const {
    return fs::path(path).lexically_normal().string().starts_with(root_ + "/");
  }

  void identify(const std::string& file, Use use, int64_t started) {
    constexpr off_t kSmall = 1 << 20;
    struct stat info {};
    if (stat(file.c_str(), &info) != 0 || file.ends_with(".pyc") ||
        (use == Use::Look && info.st_size > kSmall))
      return;
    // An id inside the checkout shows whether it was clean, which the job's own edits must not
    // spoil.
    const bool inside = is_inside(file);
    const bool written =
        inside && info.st_ctim.tv_sec * 1000 + info.st_ctim.tv_nsec / 1000000 >= started;
    const bool wanted =
        info.st_size <= kSmall || (inside ? !written : large_sizes(kSmall).contains(info.st_size));
    if (const std::string id = wanted ? blob_id_of(file) : ""; !id.empty()) {
      keep(written ? kRecordWritten : kRecordBlob, id, file);
    } else if (const std::string ids = use == Use::AsData ? binary_ids_of(file) : "";
               !ids.empty()) {
      keep(kRecordOpenedBinary, ids, file);
    }
  }

  // By this, what one step made is known in the next under any name.
  void add_mark(const std::string& file, int64_t started) {
    constexpr int64_t kMonth = int64_t{30} * 24 * 3600 * 1000;
    constexpr time_t kYear1990 = 631'152'000;
    struct stat info {};
    // Every job would list all the packages that it has just installed.
    if (file.find("-packages/") != std::string::npos || file.ends_with(".pyc") ||
        stat(file.c_str(), &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0)
      return;
    // A reproducible archive gives its members a date of no meaning.
    const timespec& date = info.st_mtim.tv_sec < kYear1990 ? info.st_ctim : info.st_mtim;
    const int64_t milliseconds = date.tv_sec * 1000 + date.tv_nsec / 1000000;
    if (milliseconds > started - kMonth)
      keep(kRecordMark, std::to_string(milliseconds) + " " + hash_of_ends(file, info.st_size),
           file);
  }

  // Of the checkout's files. A data set that has none of these sizes holds no copy, and is not read
  // again.
  const std::set<off_t>& large_sizes(off_t least) {
    if (sizes_) return *sizes_;
    std::set<off_t>& sizes = sizes_.emplace();
    std::error_code error;
    for (fs::recursive_directory_iterator at(root_, fs::directory_options::skip_permission_denied,
                                             error);
         !error && at != fs::recursive_directory_iterator(); at.increment(error)) {
      if (at->path().filename() == ".git") at.disable_recursion_pending();
      if (struct stat info{}; lstat(at->path().c_str(), &info) == 0 && info.st_size > least)
        sizes.insert(info.st_size);
    }
    return sizes;
  }

  // The library resolves only what exists, but a missing name may lie behind a link too.
  void add_behind_links(char kind, const std::string& path) {
    const auto [folder, inserted] = real_folders_.try_emplace(path.substr(0, path.rfind('/')));
    std::error_code ignored;
    if (inserted) folder->second = fs::weakly_canonical(folder->first, ignored).string();
    if (!folder->second.empty() && folder->second != folder->first)
      keep(kind, "", folder->second + path.substr(folder->first.size()));
  }

  void add_function(const std::string& place, const std::string& path) {
    const auto [found, inserted] = binaries_.try_emplace(path);
    Binary& binary = found->second;
    if (struct stat info{}; inserted && stat(path.c_str(), &info) == 0)
      binary = {whittle_stamp(&info), functions_of(path)};
    char* stamp = nullptr;
    const auto [first, last] =
        binary.functions.equal_range(std::strtoull(place.c_str(), &stamp, 16));
    // Another file may have taken the path since.
    if (first == last || std::strtoull(stamp, nullptr, 16) != binary.stamp)
      return keep(kRecordHostFunction, "?", path);
    for (auto function = first; function != last; ++function)
      keep(kRecordHostFunction, function->second, path);
  }

  const std::string& root_;
  std::string* tape_;
  std::map<std::string, std::map<char, std::map<std::string, uint32_t>>>
      by_subject_;  // kinds, first parts, and each record's number
  Scopes scopes_;
  uint64_t source_ = 0;               // the hash of the log's record that is being added
  std::map<std::string, Use> files_;  // to identify
  std::set<std::string> expected_;
  std::set<std::string> loaded_;
  std::set<std::string> to_mark_;
  TestRuns runs_;
  std::optional<std::set<off_t>> sizes_;
  std::map<std::string, std::string> real_folders_;
  std::map<std::string, Binary> binaries_;
  std::map<std::string, bool> removed_;  // of each temporary folder
  std::error_code ignored_;
};

}  // namespace

std::string records_of(std::istream& log, uint64_t size, const std::string& root, int64_t started,
                       const std::vector<Tape>& tapes) {
  Records records(root, nullptr);
  records.add_all(log, size, tapes);
  return records.finish(started);
}

std::string tape_of(std::istream& log, uint64_t size, const std::string& root, int64_t started,
                    const std::vector<Tape>& tapes) {
  std::string tape;
  Records records(root, &tape);
  records.add_all(log, size, tapes);
  records.finish(started);
  return tape;
}

}  // namespace whittle::recorder
