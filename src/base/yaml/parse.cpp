// libyaml is the parser that PyYAML uses and the Buildkite agent's was ported from, so all three
// take the same files. Its events build our Node.
#include "base/yaml/parse.h"

#include <yaml.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/limits.h"
#include "base/unicode.h"

namespace whittle::yaml {
namespace {

constexpr size_t kBytesPerNode = 32;

std::string_view text_of(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

bool is_merge(const Node& key) { return key.plain() && key.text() == "<<"; }

class Builder {
 public:
  Builder(const std::string& file, RepeatedKeys repeated)
      : file_(std::make_shared<const std::string>(file)), repeated_(repeated) {}

  std::vector<Node> documents;

  void take(const yaml_event_t& event) {
    const int line = static_cast<int>(event.start_mark.line) + 1;
    switch (event.type) {
      case YAML_DOCUMENT_START_EVENT:
        return anchors_.clear();
      case YAML_ALIAS_EVENT:
        return alias(text_of(event.data.alias.anchor), line);
      case YAML_SCALAR_EVENT:
        return scalar(event, line);
      case YAML_SEQUENCE_START_EVENT:
        return begin(line, text_of(event.data.sequence_start.anchor));
      case YAML_MAPPING_START_EVENT:
        return begin(line, text_of(event.data.mapping_start.anchor));
      case YAML_SEQUENCE_END_EVENT:
        return end(Node::list(std::move(open_.back().children), {file_, open_.back().line}));
      case YAML_MAPPING_END_EVENT:
        return end(Node::map(entries_of(open_.back().children), {file_, open_.back().line}));
      default:
        return;
    }
  }

 private:
  // A finished value, with what it would cost to walk once its aliases are expanded.
  struct Value {
    Node node;
    size_t size;
    size_t height;
  };
  struct Open {
    int line;
    std::string anchor;
    std::vector<Node> children{};
    size_t size = kBytesPerNode;
    size_t height = 0;
  };

  [[noreturn]] void fail(int line, const std::string& cause) const {
    throw InputError(*file_, line, cause);
  }

  void alias(std::string_view anchor, int line) {
    if (std::any_of(open_.begin(), open_.end(), [&](auto& open) { return open.anchor == anchor; }))
      fail(line, "an alias refers to the value that contains it");
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail(line, "no anchor has the name " + shorten(anchor, 100));
    // Merging copies, so the sum counts even where each copy is small.
    if ((expanded_ += found->second.size) > limits::kYamlExpansion)
      fail(line, over_limit_message("the size with aliases expanded", limits::kYamlExpansion));
    add(found->second, "", line);
  }

  void scalar(const yaml_event_t& event, int line) {
    const auto& written = event.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(written.value), written.length);
    const std::string_view tag = text_of(written.tag);
    const bool bare = tag.empty() && written.style == YAML_PLAIN_SCALAR_STYLE;
    const bool null =
        bare && (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL");
    const bool plain = bare || tag.ends_with(":int") || tag.ends_with(":bool") ||
                       tag.ends_with(":float") || tag.ends_with(":merge");
    add({null ? Node::null({file_, line}) : Node::scalar(std::string(text), plain, {file_, line}),
         kBytesPerNode + text.size(), 0},
        text_of(written.anchor), line);
  }

  void begin(int line, std::string_view anchor) {
    if (open_.size() >= limits::kNesting)
      fail(line, over_limit_message("the nesting of values", limits::kNesting));
    open_.push_back({line, std::string(anchor)});
  }

  void end(const Node& node) {
    const Open done = std::move(open_.back());
    open_.pop_back();
    add({node, done.size, done.height + 1}, done.anchor, done.line);
  }

  void add(const Value& value, std::string_view anchor, int line) {
    if (!anchor.empty()) anchors_.insert_or_assign(std::string(anchor), value);
    if (open_.empty()) {
      if (value.node.has_value()) documents.push_back(value.node);
      return;
    }
    Open& parent = open_.back();
    parent.children.push_back(value.node);
    parent.size += value.size;
    parent.height = std::max(parent.height, value.height);
    if (parent.size > limits::kYamlExpansion)
      fail(line, over_limit_message("the size with aliases expanded", limits::kYamlExpansion));
    if (value.height + open_.size() > limits::kNesting)
      fail(line, over_limit_message("the nesting of aliases", limits::kNesting));
  }

  std::vector<Entry> entries_of(const std::vector<Node>& children) const {
    std::map<std::string_view, size_t> owner;  // a key, to the child whose value it takes
    for (size_t i = 0; i + 1 < children.size(); i += 2) {
      const Node& key = children[i];
      if (!key.is_scalar()) key.fail("a key must be a string");
      const bool fresh = is_merge(key) || owner.insert_or_assign(key.text(), i).second;
      if (!fresh && repeated_ == RepeatedKeys::Refuse)
        key.fail("duplicate key '" + key.text() + "'");
    }
    std::vector<Entry> entries;
    for (size_t i = 0; i + 1 < children.size(); i += 2) {
      const Node& value = children[i + 1];
      if (!is_merge(children[i])) {
        if (owner[children[i].text()] == i) entries.push_back({children[i], value});
        continue;
      }
      for (const Node& source : value.is_list() ? value.items() : std::vector<Node>{value}) {
        if (!source.is_map()) children[i].fail("'<<' needs a mapping or a list of mappings");
        for (const Entry& entry : source.entries()) {
          if (owner.emplace(entry.key.text(), i).second) entries.push_back(entry);
        }
      }
    }
    return entries;
  }

  std::shared_ptr<const std::string> file_;
  RepeatedKeys repeated_;
  size_t expanded_ = 0;
  std::vector<Open> open_;
  std::map<std::string, Value, std::less<>> anchors_;
};

int line_at(std::string_view text, size_t offset) {
  text = text.substr(0, offset);
  return static_cast<int>(std::count(text.begin(), text.end(), '\n')) + 1;
}

std::string checked_text(const std::string& file, std::string_view bytes) {
  YamlSizeLimit().take(file, bytes);
  try {
    const std::string text = decode_text(bytes);
    return contains(text, "\r") ? replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n") : text;
  } catch (const Error& error) {
    throw InputError(file, 1, std::string("the file ") + error.what());
  }
}

// The parser's own words do not point at what editors and pasting leave behind.
std::string hint_for(std::string_view text, int line) {
  const auto lines = lines_of(text);
  for (const std::string_view each : lines) {
    if (each.starts_with("```")) return "; remove the Markdown fence (```) around the text";
  }
  for (size_t i = line > 1 ? line - 2 : 0; i < std::min<size_t>(line, lines.size()); ++i) {
    if (contains(lines[i].substr(0, lines[i].find_first_not_of(" \t")), "\t"))
      return "; indent with spaces, not tabs";
    if (contains(lines[i], "\xC2\xA0")) return "; there is a no-break space here or just above";
  }
  return "";
}

// Markers may also parse, as a key or inside a script.
void refuse_conflict(const std::string& file, std::string_view text) {
  const size_t start = text.starts_with("<<<<<<< ") ? 0 : text.find("\n<<<<<<< ");
  if (start != std::string_view::npos && contains(text.substr(start), "\n======="))
    throw InputError(file, line_at(text, start + 1), "the file has a merge conflict");
}

InputError error_of(const yaml_parser_t& parser, const std::string& file, std::string_view text) {
  const std::string problem = parser.problem != nullptr ? parser.problem : "out of memory";
  const std::string context = parser.context != nullptr ? parser.context : "";
  if (parser.error == YAML_READER_ERROR) {
    return {file, line_at(text, parser.problem_offset),
            contains(problem, "control") && parser.problem_value != 0
                ? "there is a control character here; write it as an escape, in double quotes"
                : "this is not UTF-8 text; save the file as UTF-8"};
  }
  if (contains(context, "quoted scalar") && contains(problem, "unexpected"))
    return {file, static_cast<int>(parser.context_mark.line) + 1, "a quote is never closed"};
  const int last = line_at(text, text.size() - (text.ends_with('\n') ? 1 : 0));
  const int line = std::min(static_cast<int>(parser.problem_mark.line) + 1, last);
  const bool misplaced = contains(context, "a block") || contains(problem, "<document start>");
  return {file, line,
          (misplaced && parser.error == YAML_PARSER_ERROR ? "unexpected text; check the indentation"
                                                          : problem) +
              hint_for(text, line)};
}

}  // namespace

void YamlSizeLimit::take(const std::string& file, std::string_view bytes) {
  if ((bytes_ += bytes.size()) > limits::kYamlBytes)
    throw InputError(file, 1, over_limit_message("the size of the YAML", limits::kYamlBytes));
  // Each may become a value, which takes a hundred times the room.
  static constexpr auto kMarks = table_of("\n\r,:-?&![]{}\"'*");
  for (const char c : bytes) marks_ += kMarks[static_cast<unsigned char>(c)] ? 1 : 0;
  if (marks_ > limits::kYamlMarks)
    throw InputError(
        file, 1,
        over_limit_message("the number of lines and punctuation marks", limits::kYamlMarks));
}

std::vector<Node> parse_all(const std::string& file, std::string_view bytes,
                            RepeatedKeys repeated) {
  const std::string text = checked_text(file, bytes);
  refuse_conflict(file, text);
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> owner(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()),
                               text.size());
  for (Builder builder(file, repeated);;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) throw error_of(parser, file, text);
    const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> held(&event, yaml_event_delete);
    if (event.type == YAML_STREAM_END_EVENT) return std::move(builder.documents);
    builder.take(event);
  }
}

Node parse(const std::string& file, std::string_view bytes, RepeatedKeys repeated) {
  const std::vector<Node> documents = parse_all(file, bytes, repeated);
  if (documents.size() > 1) documents[1].fail("only one YAML document is allowed here");
  if (documents.empty()) return Node::null({std::make_shared<const std::string>(file), 1});
  return documents.front();
}

}  // namespace whittle::yaml
