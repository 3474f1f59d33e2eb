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
  std::string_view text = trim(decoded);
  const size_t first = text.find_first_of(",;\t\n");
  const char separator = first == std::string_view::npos || text[first] == '\n' ? ',' : text[first];
  Strings header = take_row(text, separator, file);
  for (std::string& name : header) name = lower(trim(name));
  const auto column =
      std::find(header.begin(), header.end(),
                has(header, "kernel_name") || !has(header, "calls") ? "kernel_name" : "name");
  if (column == header.end())
    throw Error(file +
                " has no column Kernel_Name, nor Name and Calls; give rocprofv3's kernel_trace.csv "
                "or kernel_stats.csv");
  std::set<std::string> kernels;
  for (size_t number = 2; !(text = trim(text)).empty(); ++number) {
    const Strings row = take_row(text, separator, file);
    if (row.size() != header.size())
      throw Error(file + ": row " + std::to_string(number) +
                  " does not have the header's number of columns");
    kernels.emplace(trim(row[static_cast<size_t>(column - header.begin())]));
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
