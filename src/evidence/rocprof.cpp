#include "evidence/rocprof.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "evidence/kernel_name.h"

namespace whittle::evidence {
namespace {

// Takes one row off the front.
Strings take_row(std::string_view& text, char separator, const std::string& file) {
  Strings row(1);
  bool quoted = false;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(!quoted && text.starts_with("\r\n") ? 2 : 1);
    if (!quoted && (c == '\n' || c == '\r')) break;
    if (c == '"') {
      quoted = !quoted;
    } else if (!quoted && c == separator) {
      row.emplace_back();
    } else {
      row.back() += c;
    }
  }
  if (quoted) throw Error(file + ": a quote is never closed");
  return row;
}

// The column of the kernels, if this row is the header.
std::optional<size_t> name_column(Strings row) {
  for (std::string& cell : row) cell = replace_all(slug(cell), "-", "_");
  const auto name =
      std::find(row.begin(), row.end(),
                has(row, "kernel_name") || !has(row, "calls") ? "kernel_name" : "name");
  if (name == row.end()) return std::nullopt;
  return name - row.begin();
}

// Less the empty ones at its end, with which a spreadsheet pads it.
size_t filled_columns(const Strings& row) {
  size_t count = row.size();
  while (count > 0 && trim(row[count - 1]).empty()) --count;
  return count;
}

struct Header {
  size_t row;      // from 1
  char separator;  // the only one of the file
  size_t columns;
  size_t names;  // the column of the kernels
};

// rocprofv3 writes commas, and a spreadsheet may save another separator. The header shows which.
Header take_header(std::string_view& text, const std::string& file) {
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view start = text;
    for (const char separator : {',', ';', '\t', '|'}) {
      text = start;
      const Strings row = take_row(text, separator, file);
      if (const auto names = name_column(row))
        return {number, separator, filled_columns(row), *names};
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
    const Strings row = take_row(text, header.separator, file);
    // A name that was split at a comma of its own would push other cells past the last column.
    const bool fits = row.size() >= header.columns && filled_columns(row) <= header.columns;
    if (fits && any(row[header.names], is_alpha)) {
      kernels.emplace(trim(row[header.names]));
    } else if (fits ? !trim(row[header.names]).empty() : filled_columns(row) != 0) {
      throw Error(file + ": row " + std::to_string(number) + " does not have the header's columns");
    }
  }
  if (kernels.empty()) throw Error(file + " lists no kernel");
  return kernels;
}

void add_trace(EvidenceBuilder& draft, const std::string& step,
               const std::set<std::string>& kernels, const std::vector<BuildMap>& maps) {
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
  for (BuildMap map : maps) {
    const auto same = [&](const BuildMap& other) {
      return other.backend == map.backend && other.target == map.target;
    };
    if (any(draft.maps, same)) continue;
    if (map.problem.empty()) map.problem = "it came with a profiler's trace";
    draft.maps.push_back(std::move(map));
  }
}

}  // namespace whittle::evidence
