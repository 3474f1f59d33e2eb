#include "evidence/rocprof.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "evidence/kernel_name.h"

namespace whittle::evidence {
namespace {

// Takes one row off the front. A spreadsheet may have saved it with another separator.
Strings take_row(std::string_view& text, char separator, const std::string& file) {
  Strings row(1);
  bool quoted = false;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    if (!quoted && c == '\r' && text.starts_with('\n')) continue;
    if (c == '"' && quoted && text.starts_with('"')) {
      row.back() += c;
      text.remove_prefix(1);
    } else if (c == '"') {
      quoted = !quoted;
    } else if (!quoted && (c == '\n' || c == '\r')) {
      break;
    } else if (!quoted && c == separator) {
      row.emplace_back();
    } else {
      row.back() += c;
    }
  }
  if (quoted) throw Error(file + ": a quote is never closed");
  return row;
}

struct Header {
  char separator;
  size_t row;
  size_t columns;
  size_t name;  // the column of the kernels
};

// Takes rows off the front up to the header. Above it may stand a title, or Excel's `sep=;`.
Header take_header(std::string_view& text, const std::string& file) {
  for (size_t row = 1; row <= 20 && !text.empty(); ++row) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(
        line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1), text.size()));
    for (const char separator : {',', ';', '\t', '|'}) {
      std::string_view cells = line;
      Strings names = take_row(cells, separator, file);
      for (std::string& name : names) name = replace_all(slug(name), "-", "_");
      while (!names.empty() && names.back().empty()) names.pop_back();
      const auto name =
          std::find(names.begin(), names.end(),
                    has(names, "kernel_name") || !has(names, "calls") ? "kernel_name" : "name");
      if (name != names.end())
        return {separator, row, names.size(), static_cast<size_t>(name - names.begin())};
    }
  }
  throw Error(file +
              " has no column Kernel_Name, nor Name and Calls; give rocprofv3's kernel_trace.csv "
              "or kernel_stats.csv");
}

// "scale", of "void ops::scale<float>(float*) [clone .kd]".
std::string last_name(std::string_view demangled) {
  const std::string plain = replace_all(demangled, "(anonymous namespace)", "");
  std::string name;
  int depth = 0;
  for (const char c : plain) {
    if (depth == 0 && (c == '(' || c == '[' || c == '.')) break;
    depth += c == '<' ? 1 : c == '>' ? -1 : 0;
    if (depth == 0 && c != '>') name += c;
  }
  const auto words = split(name, " :*&");
  return words.empty() ? "" : std::string(words.back());
}

}  // namespace

std::set<std::string> read_rocprof_csv(const std::string& file, std::string_view bytes) {
  const std::string decoded = decode_text(bytes);
  if (decoded.find('\0') != std::string::npos)
    throw Error(file + " is not UTF-8 text; save it as UTF-8");
  std::string_view text = trim(decoded);
  const Header header = take_header(text, file);
  std::set<std::string> kernels;
  for (size_t number = header.row + 1; !text.empty(); ++number) {
    Strings row = take_row(text, header.separator, file);
    if (trim(join(row, "")).empty()) continue;
    // A spreadsheet may pad a row with empty cells.
    while (row.size() > header.columns && trim(row.back()).empty()) row.pop_back();
    if (row.size() != header.columns)
      throw Error(file + ": row " + std::to_string(number) +
                  " does not have the header's number of columns");
    kernels.emplace(trim(row[header.name]));
  }
  kernels.erase("");
  if (kernels.empty()) throw Error(file + " lists no kernel");
  return kernels;
}

void add_trace(Draft& draft, const std::string& step, const std::set<std::string>& kernels,
               const std::vector<KernelMap>& maps) {
  const auto found =
      std::find_if(draft.recordings.begin(), draft.recordings.end(), [&](const Recording& other) {
        return other.step == step && (other.covers & kTraceOnly) != 0;
      });
  const auto index = static_cast<size_t>(found - draft.recordings.begin());
  if (found == draft.recordings.end()) {
    draft.recordings.push_back({step, "", std::string(kDefaultVariant), draft.commit, draft.commit,
                                0, "it is a profiler's trace", kTraceOnly, kRocmKernels});
  }
  for (const std::string& kernel : kernels) {
    const bool mangled = kernel.starts_with("_Z");
    draft.facts.at(Fact::Launched, mangled ? normal_kernel_name(kernel) : last_name(kernel))
        .set(index);
    if (!mangled) draft.facts.at(Fact::Traced, last_name(kernel)).set(index);
  }
  for (KernelMap map : maps) {
    const auto same = [&](const KernelMap& other) {
      return other.backend == map.backend && other.target == map.target;
    };
    if (std::any_of(draft.maps.begin(), draft.maps.end(), same)) continue;
    if (map.problem.empty()) map.problem = "it came with a profiler's trace";
    draft.maps.push_back(std::move(map));
  }
}

}  // namespace whittle::evidence
