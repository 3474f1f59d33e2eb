#include "build/buildmap/ninja.h"

#include <algorithm>
#include <filesystem>

#include "base/bytes.h"
#include "base/files.h"
#include "base/process.h"
#include "build/buildmap/paths.h"

namespace whittle::buildmap {
namespace {

using Variables = std::map<std::string, std::string, std::less<>>;

constexpr size_t kLongestValue = size_t{16} << 20U;

// Takes text off `rest` up to one of `stops`, undoing escapes and filling in variables.
std::string take_text(std::string_view& rest, std::string_view stops, const Variables& variables) {
  std::string out;
  while (!rest.empty() && !contains(stops, rest.substr(0, 1))) {
    const char c = rest.front();
    rest.remove_prefix(1);
    if (c != '$' || rest.empty() || contains(" :$", rest.substr(0, 1))) {
      out += c == '$' && !rest.empty() ? rest.front() : c;
      if (c == '$' && !rest.empty()) rest.remove_prefix(1);
      continue;
    }
    const bool braced = rest.starts_with('{');
    const auto* end = std::find_if(rest.begin() + (braced ? 1 : 0), rest.end(), [&](char n) {
      return braced ? n == '}' : !is_word(n) && n != '-';
    });
    const auto value = variables.find(std::string_view(rest.begin() + (braced ? 1 : 0), end));
    if (value != variables.end()) out += value->second;
    if (out.size() > kLongestValue) throw Error("a variable of build.ninja is over 16 MiB");
    rest = std::string_view(braced && end != rest.end() ? end + 1 : end, rest.end());
  }
  return out;
}

MakeRule parse_edge(std::string_view rest, const Variables& variables) {
  MakeRule edge;
  Strings* paths = &edge.outputs;
  while (!(rest = trim(rest)).empty() && !rest.starts_with("||") && !rest.starts_with("|@")) {
    if (rest.starts_with('|')) {
      rest.remove_prefix(1);
    } else if (rest.starts_with(':')) {
      rest = trim(rest.substr(1));
      take_text(rest, " ", variables);  // the rule's name
      paths = &edge.inputs;
    } else {
      paths->push_back(take_text(rest, " :|", variables));
    }
  }
  return edge;
}

void read_manifest(const std::string& folder, const std::string& name, Variables& variables,
                   Strings& seen, std::vector<MakeRule>& edges) {
  const std::string path = absolute_path(folder, name);
  if (has(seen, path)) return;
  seen.push_back(path);
  const std::string text = read_file(path);
  std::string logical;
  for (const std::string_view line : lines_of(text)) {
    logical += logical.empty() ? line : trim(line);
    if (!logical.starts_with('#') &&
        (logical.size() - logical.find_last_not_of('$') - 1) % 2 == 1) {
      logical.pop_back();
      continue;
    }
    std::string_view rest = logical;
    const std::string first = take_text(rest, " =#", {});
    rest = trim(rest);
    if (first.empty() && rest.starts_with("COMMAND =") && !edges.empty()) {
      edges.back().recipe = take_text(rest, "", variables);
    } else if (first == "build") {
      edges.push_back(parse_edge(rest, variables));
    } else if (first == "include" || first == "subninja") {
      Variables own = variables;
      read_manifest(folder, take_text(rest, "", variables), first == "include" ? variables : own,
                    seen, edges);
    } else if (!first.empty() && rest.starts_with('=')) {
      rest = trim(rest.substr(1));
      variables[first] = take_text(rest, "", variables);
    }
    logical.clear();
  }
}

}  // namespace

DepsLog parse_ninja_deps(std::string_view bytes) {
  constexpr std::string_view kSignature = "# ninjadeps\n";
  constexpr uint64_t kIsDeps = 0x80000000;
  ByteReader in(bytes);
  if (in.take(kSignature.size()) != kSignature || in.fixed(4) != 4)
    throw Error("it is not a version 4 dependency log");
  DepsLog log;
  while (!in.done()) {
    const uint64_t head = in.fixed(4);
    ByteReader record(in.take(head & ~kIsDeps));
    const auto path_id = [&] {
      const uint64_t id = record.fixed(4);
      if (id >= log.paths.size()) throw Error("a record names an unknown path");
      return static_cast<uint32_t>(id);
    };
    if ((head & kIsDeps) != 0) {
      DepsLog::Record& entry =
          log.records[path_id()] = {};  // a later record replaces an earlier one
      entry.modified_at = static_cast<int64_t>(record.fixed(8));
      while (!record.done()) entry.inputs.push_back(path_id());
      continue;
    }
    const std::string_view padded = record.take(record.rest().size() - 4);
    if (record.fixed(4) != (~log.paths.size() & 0xFFFFFFFFU))
      throw Error("its paths are out of order");
    log.paths.emplace_back(padded.substr(0, padded.find('\0')));
  }
  return log;
}

std::vector<MakeRule> read_ninja_edges(const std::string& folder) {
  Variables variables;
  Strings seen;
  std::vector<MakeRule> edges;
  read_manifest(folder, "build.ninja", variables, seen, edges);
  return edges;
}

std::string made_by_another_command(const std::string& folder) {
  // Under another name the manifest is not made again first. The logs are copies, since a Ninja of
  // another version deletes them.
  const ScratchFolder scratch;
  for (const char* log : {"/.ninja_log", "/.ninja_deps"}) {
    std::error_code absent;
    std::filesystem::copy_file(folder + log, scratch.path + log, absent);
  }
  write_file_atomically(
      scratch.path + "/dry.ninja",
      "include build.ninja\nbuilddir = " + replace_all(scratch.path, "$", "$$") + "\n");
  const std::string said =
      output_of({"sh", "-c", R"(ninja -n -d explain -f "$0" 2>&1 >/dev/null || :)",
                 scratch.path + "/dry.ninja"},
                folder, 180);
  constexpr std::string_view kChanged = "ninja explain: command line changed for ";
  for (const std::string_view line : lines_of(said)) {
    if (line.starts_with(kChanged)) return std::string(line.substr(kChanged.size()));
  }
  return "";
}

}  // namespace whittle::buildmap
