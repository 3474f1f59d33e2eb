#include "build/buildmap/compile_commands.h"

#include <map>
#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/path.h"
#include "base/process.h"
#include "build/buildmap/paths.h"

namespace whittle::buildmap {
namespace {

constexpr size_t kDeepestResponseFile = 16;
constexpr size_t kMostResponseFiles = 1000;

Strings split_command(std::string_view text) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && is_space(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && quote != '\'' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw Error("a command has an unclosed quote");
  return words;
}

void add_words(const Strings& words, size_t depth, CompileCommand& command) {
  for (size_t i = 0; i < words.size(); ++i) {
    const bool for_nvcc =
        (words[i] == "--options-file" || words[i] == "-optf") && i + 1 < words.size();
    if (words[i].starts_with("--rsp-quoting")) throw Error("--rsp-quoting is not supported");
    if (!for_nvcc && !words[i].starts_with('@')) {
      command.words.push_back(words[i]);
      continue;
    }
    const std::string file =
        absolute_path(command.folder, for_nvcc ? words[++i] : words[i].substr(1));
    if (depth == kDeepestResponseFile || command.response_files.size() == kMostResponseFiles)
      throw Error(file + " includes itself, or too many others");
    command.response_files.push_back(file);
    add_words(split_command(read_file(file, size_t{16} << 20U)), depth + 1, command);
  }
}

bool is_launcher(const std::string& word) {
  return has(Strings{"ccache", "sccache", "distcc", "icecc", "buildcache", "env"}, name_of(word)) ||
         (contains(word, "=") && !word.starts_with('-') && !word.starts_with('/'));
}

CompileCommand convert(const Json& entry, std::string_view database_folder) {
  CompileCommand command;
  command.folder = absolute_path(database_folder, entry.at("directory").get<std::string>());
  command.source = absolute_path(command.folder, entry.at("file").get<std::string>());
  Strings words = entry.contains("arguments")
                      ? entry.at("arguments").get<Strings>()
                      : split_command(entry.at("command").get<std::string>());
  for (; !words.empty() && is_launcher(words.front()); words.erase(words.begin())) {
    if (contains(words.front(), "=")) command.variables.push_back(words.front());
  }
  add_words(words, 0, command);
  if (command.words.empty()) throw Error(command.source + " has no command");
  std::string object = command.option("-o");
  if (object.empty()) {
    const std::string_view name = name_of(command.source);
    object = std::string(name.substr(0, name.size() - extension_of(name).size())) + ".o";
  }
  command.object = absolute_path(command.folder, object);
  return command;
}

// A recipe of CMake's as the shell gets it, but for the variables that `flags` does not set.
std::string expanded(std::string_view recipe, std::string_view flags) {
  std::string text(recipe);
  for (const std::string_view line : lines_of(flags)) {
    const size_t equals = line.find(" =");
    if (line.starts_with('#') || equals == std::string_view::npos) continue;
    text = replace_all(text, "$(" + std::string(line.substr(0, equals)) + ")",
                       replace_all(std::string(line.substr(equals + 2)), "\\#", "#"));
  }
  return replace_all(text, "$$", "$");
}

// Nothing, unless the line only runs a compiler on one of `inputs`.
std::optional<CompileCommand> command_in(const std::string& line, const Strings& inputs,
                                         const std::string& build) {
  if (contains(line, "$(")) return std::nullopt;
  Strings words = split_command(line);
  std::string folder = build;
  if (words.size() > 3 && words[0] == "cd" && words[2] == "&&") {
    folder = words[1];
    words.erase(words.begin(), words.begin() + 3);
  }
  if (!has(words, "-o") || has(words, "&&")) return std::nullopt;
  for (size_t i = 1; i < words.size(); ++i) {
    if (is_one_of(words[i - 1], "-c -dc") && has(inputs, absolute_path(folder, words[i])))
      return convert({{"directory", folder}, {"file", words[i]}, {"arguments", words}}, build);
  }
  return std::nullopt;
}

}  // namespace

std::string CompileCommand::option(std::string_view flag) const {
  for (size_t i = 1; i + 1 < words.size(); ++i) {
    if (words[i] == flag) return words[i + 1];
  }
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i].starts_with(flag)) return words[i].substr(flag.size());
  }
  return "";
}

bool CompileCommand::instruments(std::string_view file) const {
  constexpr std::string_view kFiles = "-finstrument-functions-exclude-file-list=";
  for (const std::string& word : words) {
    if (!contains(word, "-finstrument-functions-")) continue;
    if (contains(word, "-after-inlining") || contains(word, "-exclude-function-list")) return false;
    const size_t list = word.find(kFiles);
    if (list == std::string::npos) continue;
    for (const std::string_view part :
         split(std::string_view(word).substr(list + kFiles.size()), ", ")) {
      // The compiler matches the path as it was spelt, which may be relative.
      if (contains(file, part) || contains(part, "..") || part.starts_with("./")) return false;
    }
  }
  return true;
}

std::vector<CompileCommand> read_compile_commands(const std::string& file) {
  const Json database = read_json_file(file);
  std::vector<CompileCommand> commands;
  try {
    for (const Json& entry : database.get_ref<const Json::array_t&>())
      commands.push_back(convert(entry, parent_of(file)));
  } catch (const Json::exception& error) {
    throw Error(file + " is not a compilation database: " + error.what());
  }
  return commands;
}

std::vector<CompileCommand> ninja_compile_commands(const std::string& folder) {
  std::vector<CompileCommand> commands;
  for (const Json& entry : parse_json(output_of({"ninja", "-t", "compdb"}, folder, 60))) {
    const std::string command = entry.value("command", "");
    if (is_one_of(extension_of(entry.value("output", "")), ".o .gch .pch") &&
        contains(command, " -c ") && !command.starts_with("cd ") && !command.starts_with(": "))
      commands.push_back(convert(entry, folder));
  }
  return commands;
}

std::vector<CompileCommand> make_compile_commands(const std::vector<MakeRule>& rules,
                                                  std::string_view flags,
                                                  const std::string& folder) {
  std::vector<CompileCommand> commands;
  std::map<std::string, Strings> inputs;  // each has a rule of its own, and the last has the recipe
  for (const MakeRule& rule : rules) {
    if (rule.outputs.size() != 1 || !is_one_of(extension_of(rule.outputs[0]), ".o .gch .pch"))
      continue;
    Strings& own = inputs[rule.outputs[0]];
    for (const std::string& input : rule.inputs) own.push_back(absolute_path(folder, input));
    // A custom command does not depend on the target's flags.
    if (!any(own, [](auto& input) { return name_of(input) == "flags.make"; })) continue;
    for (const std::string_view line : split(rule.recipe, "\t")) {
      if (auto command = command_in(expanded(line, flags), own, folder))
        commands.push_back(std::move(*command));
    }
  }
  return commands;
}

Strings device_dependencies(const CompileCommand& command) {
  static const Strings with_value{"-o", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics"};
  Strings words = command.variables;
  if (!words.empty()) words.insert(words.begin(), "env");
  for (size_t i = 0; i < command.words.size(); ++i) {
    const std::string& word = command.words[i];
    bool dropped = word == "-c" || word == "--offload-compress";
    for (const char* writes : {"-M", "-o", "-save-temps", "--save-temps", "-ftime-trace", "-Wp,-M"})
      dropped = dropped || word.starts_with(writes);
    if (has(with_value, word)) {
      ++i;
    } else if (!dropped) {
      words.push_back(word);
    }
  }
  // One rule for each target comes out on stdout. With -MF each would overwrite the last.
  words.insert(words.end(), {"--cuda-device-only", "-M", "-w"});
  Strings files;
  for (const MakeRule& rule : parse_make_rules(output_of(words, command.folder, 180))) {
    for (const std::string& input : rule.inputs)
      files.push_back(absolute_path(command.folder, input));
  }
  if (files.empty()) throw Error("the compiler listed no files for the GPU");
  return files;
}

}  // namespace whittle::buildmap
