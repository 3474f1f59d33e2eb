#include "ci/github/attributes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/shell_words.h"

namespace whittle::ci::github {
namespace {

using yaml::Node;

constexpr int kUsualRetries = 2;
constexpr int kMostRetries = 10;

// These are carried, or change nothing that a build does.
constexpr std::string_view kCarried =
    "key id identifier label name type command commands env depends_on matrix parallelism skip "
    "timeout_in_minutes soft_fail retry group steps wait waiter priority";

// The length of the `$NAME`, `${NAME}` or `${NAME:-word}` that `text` starts with, or 0.
size_t variable_at(std::string_view text) {
  const bool braced = text.starts_with("${");
  const size_t start = braced ? 2 : 1;
  size_t end = start;
  while (end < text.size() && is_word(text[end])) ++end;
  if (!text.starts_with('$') || end == start || is_digit(text[start])) return 0;
  if (!braced) return end;
  if (text.substr(end).starts_with(":-") || text.substr(end).starts_with('-')) {
    while (end < text.size() && (is_word(text[end]) || contains(":-./,=+@", {&text[end], 1})))
      ++end;
  }
  return text.substr(end).starts_with('}') ? end + 1 : 0;
}

// Splits a value into texts as written and the variables between them, starting with a text.
std::vector<std::string_view> split_at_variables(std::string_view value) {
  std::vector<std::string_view> pieces;
  size_t start = 0;
  for (size_t i = 0; i < value.size();) {
    if (const size_t length = value[i] == '$' ? variable_at(value.substr(i)) : 0; length != 0) {
      pieces.insert(pieces.end(), {value.substr(start, i - start), value.substr(i, length)});
      start = i += length;
    } else {
      i += is_one_of(value.substr(i, 2), "\\\\ $$ \\$") ? 2 : 1;
    }
  }
  pieces.push_back(value.substr(start));
  return pieces;
}

bool has_other_variables(std::string_view value) {
  const auto pieces = split_at_variables(value);
  for (size_t i = 0; i < pieces.size(); i += 2) {
    if (contains(replace_all(replace_all(pieces[i], "$$", ""), "\\$", ""), "${")) return true;
  }
  return false;
}

// The statuses that a rule names, as a pattern of `case`; "" if no command can end with one.
std::string statuses_of(const Node& rule) {
  if (!rule["exit_status"].present()) return "*";
  Strings statuses = rule["exit_status"].as_strings("exit_status");
  std::erase_if(statuses,
                [](auto& text) { return text != "*" && parse_int(text).value_or(0) <= 0; });
  return join(statuses, "|");
}

// A rule that asks for a signal is about the agent, which is not there to be lost or stopped.
std::vector<Node> retry_rules(const Node& automatic) {
  if (lower(automatic.text()) == "true") return {Node::map()};
  std::vector<Node> rules = automatic.is_map() ? std::vector{automatic} : automatic.items();
  std::erase_if(rules, [](const Node& rule) {
    return statuses_of(rule).empty() || !has(Strings{"", "*", "none"}, rule["signal"].text()) ||
           !has(Strings{"", "*", "none"}, rule["signal_reason"].text());
  });
  return rules;
}

void note_attributes(const Node& node, bool has_runner, Warnings& out) {
  const auto ignore = [&](const std::string& key) {
    out.push_back(node.where() + ": GitHub's outputs ignore '" + key + "'");
  };
  if (node.is_scalar() && !is_one_of(node.text(), kCarried)) ignore(node.text());
  for (const auto& [key, value] : node.entries()) {
    if (!is_one_of(key.text(), kCarried) && !(has_runner && key.text() == "agents"))
      ignore(key.text());
  }
  if (!is_one_of(node["type"].text(), kCarried) && node["type"].present() &&
      node["type"].text() != "script")
    ignore(node["type"].text());
  if (any(node["depends_on"].items(),
          [](const Node& need) { return lower(need["allow_failure"].text()) == "true"; }))
    ignore("allow_failure");
  if (contains(node["parallelism"].text() + node["timeout_in_minutes"].text(), "$"))
    out.push_back(node.where() + ": GitHub's outputs do not expand variables in a number");
  for (const auto& [name, value] : node["env"].entries()) {
    if (has_other_variables(value.text()))
      out.push_back(value.where() +
                    ": GitHub's outputs expand only $NAME, ${NAME} and ${NAME:-word} in env");
  }
}

void note_items(const buildkite::Pipeline& pipeline, const std::vector<buildkite::Item>& items,
                Warnings& out) {
  for (const buildkite::Item& item : items) {
    note_items(pipeline, item.members, out);
    if (item.kind != buildkite::Item::Kind::Step) {
      note_attributes(item.attributes, false, out);
      continue;
    }
    const buildkite::Step& step = pipeline.steps[item.step];
    note_attributes(step.attributes, step.runs_on.present(), out);
    if (step.container["credentials"].present())
      out.push_back(
          step.attributes.where() +
          ": GitHub's outputs cannot hold secrets; give 'credentials' in whittle-stage.yml");
  }
}

}  // namespace

std::string unescaped(std::string_view text) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view pair = text.substr(i, 2);
    if (pair == "\\\\") out += text[i];
    if (pair == "\\\\" || pair == "$$" || pair == "\\$") ++i;
    out += text[i];
  }
  return out;
}

std::string export_line(const std::string& name, std::string_view value) {
  const auto pieces = split_at_variables(value);
  std::string line = "export " + shell_quoted(name + "=" + unescaped(pieces.front()));
  for (size_t i = 1; i < pieces.size(); i += 2) {
    line += fmt::format("\"{}\"", pieces[i]);
    if (!pieces[i + 1].empty()) line += shell_quoted(unescaped(pieces[i + 1]));
  }
  return line + "\n";
}

bool forgives_all(const Node& soft_fail) {
  return lower(soft_fail.text()) == "true" ||
         any(soft_fail.items(), [](const Node& rule) { return statuses_of(rule) == "*"; });
}

std::string forgiving(const std::string& command, const Node& retry, const Node& soft_fail) {
  std::string cases;
  for (const Node& rule : soft_fail.items()) {
    if (!forgives_all(soft_fail) && !statuses_of(rule).empty())
      cases += fmt::format("    {}) exit 0 ;;\n", statuses_of(rule));
  }
  const std::vector<Node> rules = retry_rules(retry["automatic"]);
  for (size_t i = 0; i < rules.size(); ++i) {
    const int64_t limit = parse_int(rules[i]["limit"].text()).value_or(kUsualRetries);
    cases += fmt::format("    {0}) [ $((whittle_tries{1} += 1)) -gt {2} ] || continue ;;\n",
                         statuses_of(rules[i]), i, std::min<int64_t>(limit, kMostRetries));
  }
  if (cases.empty()) return command;
  return fmt::format(
      "while :; do\n  bash -ec {} && exit\n  whittle_status=$?\n  case $whittle_status in\n{}  "
      "esac\n  exit $whittle_status\ndone",
      shell_quoted(command), cases);
}

void note_losses(const buildkite::Pipeline& pipeline, Warnings& out) {
  // Any other key of the root may only hold anchors.
  Node root = Node::map({}, pipeline.root.place());
  for (const char* key : {"env", "agents", "image", "secrets", "notify", "checkout", "cache"}) {
    if (pipeline.root[key].present()) root = root.with(key, pipeline.root[key]);
  }
  note_attributes(root, !any(pipeline.steps, [](auto& step) { return !step.runs_on.present(); }),
                  out);
  note_items(pipeline, pipeline.items, out);
}

}  // namespace whittle::ci::github
