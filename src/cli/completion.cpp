#include "cli/completion.h"

#include <fmt/core.h>

namespace whittle::cli {
namespace {

std::string for_bash(const std::vector<CommandWords>& commands) {
  Strings names;
  std::string cases;
  for (const CommandWords& command : commands) {
    names.push_back(command.name);
    for (const auto& [flag, values] : command.choices)
      cases += fmt::format("    {}:{}:*) words='{}' ;;\n", command.name, flag, join(values, " "));
    cases += fmt::format("    {}:*:-*) words='{}' ;;\n", command.name, join(command.flags, " "));
  }
  return fmt::format(
      "_whittle() {{\n  local words=\n  case "
      "${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD-1]}}:${{COMP_WORDS[COMP_CWORD]}} in\n{}  esac\n"
      "  if ((COMP_CWORD == 1)); then words='{} --help --version'; fi\n"
      "  COMPREPLY=($(compgen -W \"$words\" -- \"${{COMP_WORDS[COMP_CWORD]}}\"))\n}}\ncomplete -o "
      "default -F _whittle whittle\n",
      cases, join(names, " "));
}

std::string for_fish(const std::vector<CommandWords>& commands) {
  std::string out;
  for (const CommandWords& command : commands) {
    out += fmt::format("complete -c whittle -f -n __fish_use_subcommand -a {}\n", command.name);
    const std::string start =
        fmt::format("complete -c whittle -n '__fish_seen_subcommand_from {}' -l ", command.name);
    for (const std::string& flag : command.flags) out += start + flag.substr(2) + "\n";
    for (const auto& [flag, values] : command.choices) {
      if (flag.starts_with("--"))
        out += fmt::format("{}{} -x -a '{}'\n", start, flag.substr(2), join(values, " "));
    }
  }
  return out;
}

}  // namespace

std::string completion_script(const std::string& shell, const std::vector<CommandWords>& commands) {
  if (shell == "fish") return for_fish(commands);
  return (shell == "zsh" ? "autoload -U +X compinit bashcompinit && compinit && bashcompinit\n"
                         : "") +
         for_bash(commands);
}

}  // namespace whittle::cli
