#include "collect/recording_file.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/path.h"
#include "base/text.h"
#include "recorder/format.h"

namespace whittle::collect {

RecordingFile::RecordingFile(const std::string& path) : bytes_(read_file(path)) {
  const std::string_view magic(bytes_.c_str());
  constexpr std::string_view kNewest = WHITTLE_RECORDING_MAGIC;
  if (magic.size() != kNewest.size() || magic.size() == bytes_.size() ||
      !magic.starts_with(kNewest.substr(0, kNewest.size() - 1)) || magic.back() < '1')
    throw Error("it is not a recording");
  if (magic > kNewest) throw Error("a newer whittle recorded it, so upgrade this one");
  version = magic.back() - '0';
  const size_t last = bytes_.rfind('\0', bytes_.size() - 2) + 1;
  if (bytes_.substr(last) != static_cast<char>(kRecordEnd) +
                                 std::to_string(whittle_checksum(bytes_.data(), last)) + '\0') {
    damage = "it is cut short or damaged";
  }
  split_records();
  std::set<std::string> reports;
  for_each([&](char kind, std::string_view name, std::string_view value) {
    if (kind == kRecordField) set_field(name, value);
    if (kind == kRecordReport) reports.insert(clamped_path(value));
    every_line = every_line || kind == kRecordEveryLine;
  });
  if (!reports.empty()) {
    for_each([&](char kind, std::string_view /*first*/, std::string_view file) {
      // A copy may be read under another name.
      const bool takes = kind == kRecordPath || kind == kRecordMoved || kind == kRecordTree;
      every_line = every_line || (takes && reports.contains(clamped_path(file)));
    });
  }
  if (damage.empty() && (step.empty() || shard < 0 || shard >= shards || !root.starts_with('/')))
    damage = "its header is malformed";
}

void RecordingFile::set_field(std::string_view name, std::string_view value) {
  const auto number = [](std::string_view text) { return parse_int(text).value_or(-1); };
  if (name == "step") step = value;
  if (name == "variant") variant = value;
  if (name == "commit") commit = value;
  if (name == "root") root = value;
  if (name == "pull_request") pull_request = value;
  if (name == "ground") ground = value;
  if (name == "job") job = value;
  if (name == "passed") passed = value == "true";
  if (name == "crashed") crashed = value == "true";
  if (name == "python") python_functions = value == "functions";
  if (name == "tests") tests = value == "true";
  if (name == "statements") statements = value == "true";
  if (name == "entries") entries = value == "true";
  if (name == "proposal") proposed_change = value == "true";
  if (name == "installers") installers = value == "true";
  if (name == "started") started = number(value);
  if (name == "system") system = value;
  if (name == "attempt") attempt = std::max<int64_t>(number(value), 1);
  if (name == "milliseconds")
    milliseconds = std::clamp<int64_t>(number(value), 0, int64_t{1} << 40U);
  if (name == "shard") {
    shard = number(value.substr(0, value.find('/')));
    shards = number(value.substr(value.find('/') + 1));
  }
}

void RecordingFile::split_records() {
  std::string_view rest = std::string_view(bytes_).substr(sizeof WHITTLE_RECORDING_MAGIC);
  std::string_view subject;
  for (size_t end = rest.find('\0'); end != std::string_view::npos;
       rest.remove_prefix(end + 1), end = rest.find('\0')) {
    if (end == 0) continue;
    const char kind = rest.front();
    const std::string_view text = rest.substr(1, end - 1);
    const size_t tab = whittle_has_two_parts(kind) != 0 ? text.find('\t') : std::string_view::npos;
    const std::string_view own = text.substr(tab + 1);
    if (kind == kRecordSubject) {
      subject = own;
    } else {
      records_.push_back({kind, tab == std::string_view::npos ? "" : text.substr(0, tab),
                          own.empty() ? subject : own});
    }
  }
}

}  // namespace whittle::collect
