// yaml-cpp's own nodes lose quoting, share aliases and accept broken files, so only its parser is
// used here, and its events build our Node.
#include "yaml/parse.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/error.h"
#include "base/limits.h"
#include "base/unicode.h"
#include "yaml/abbreviations.h"

namespace whittle::yaml {
namespace {

constexpr size_t kBytesPerNode = 32;

// yaml-cpp decodes the escapes `\_` and `\N` to single Latin-1 bytes.
std::string mend_escapes(std::string value) {
  if (!contains(value, "\x85") && !contains(value, "\xA0")) return value;
  std::string out;
  for (std::string_view rest = value; !rest.empty();) {
    const char* start = rest.data();
    if (take_char(rest) >= kRawByte) out += '\xC2';
    out.append(start, rest.data());
  }
  return out;
}

bool is_merge(const Node& key) { return key.plain() && key.text() == "<<"; }

class Builder : public YAML::EventHandler {
 public:
  Builder(const std::string& file, RepeatedKeys repeated)
      : file_(std::make_shared<const std::string>(file)), repeated_(repeated) {}

  std::vector<Node> documents;
  int document_offset = 0;
  Abbreviations abbreviations;

  void OnDocumentStart(const YAML::Mark& mark) override {
    anchors_.clear();
    document_offset = mark.pos;
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({Node::null(place(mark)), kBytesPerNode, 0}, anchor, mark);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail(mark, "an alias refers to the value that contains it");
    // Merging copies, so the sum counts even where each copy is small.
    if ((expanded_ += found->second.size) > limits::kYamlExpansion)
      fail(mark, beyond("the size with aliases expanded", limits::kYamlExpansion));
    add(found->second, YAML::NullAnchor, mark);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const bool plain = tag == "?" || tag.ends_with(":int") || tag.ends_with(":bool") ||
                       tag.ends_with(":float") || tag.ends_with(":merge");
    const Node node = Node::scalar(mend_escapes(abbreviations.restore(value)), plain, place(mark));
    add({node, kBytesPerNode + node.text().size(), 0}, anchor, mark);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    begin(mark, anchor);
  }
  void OnSequenceEnd() override {
    end(Node::list(open_.back().children, place(open_.back().mark)));
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    begin(mark, anchor);
  }
  void OnMapEnd() override {
    end(Node::map(entries_of(open_.back().children), place(open_.back().mark)));
  }

 private:
  // A finished value, with what it would cost to walk once its aliases are expanded.
  struct Value {
    Node node;
    size_t size;
    size_t height;
  };
  struct Open {
    YAML::Mark mark;
    YAML::anchor_t anchor;
    std::vector<Node> children{};
    size_t size = kBytesPerNode;
    size_t height = 0;
  };

  Node::Place place(const YAML::Mark& mark) const { return {file_, mark.line + 1}; }

  [[noreturn]] void fail(const YAML::Mark& mark, const std::string& cause) const {
    throw InputError(*file_, mark.line + 1, cause);
  }

  void begin(const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() >= limits::kNesting)
      fail(mark, beyond("the nesting of values", limits::kNesting));
    open_.push_back({mark, anchor});
  }

  void end(const Node& node) {
    const Open done = std::move(open_.back());
    open_.pop_back();
    add({node, done.size, done.height + 1}, done.anchor, done.mark);
  }

  void add(const Value& value, YAML::anchor_t anchor, const YAML::Mark& mark) {
    if (anchor != YAML::NullAnchor) anchors_.insert_or_assign(anchor, value);
    if (open_.empty()) {
      documents.push_back(value.node);
      return;
    }
    Open& parent = open_.back();
    parent.children.push_back(value.node);
    parent.size += value.size;
    parent.height = std::max(parent.height, value.height);
    if (parent.size > limits::kYamlExpansion)
      fail(mark, beyond("the size with aliases expanded", limits::kYamlExpansion));
    if (value.height + open_.size() > limits::kNesting)
      fail(mark, beyond("the nesting of aliases", limits::kNesting));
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
  std::map<YAML::anchor_t, Value> anchors_;
};

int line_at(std::string_view text, size_t offset) {
  text = text.substr(0, offset);
  return static_cast<int>(std::count(text.begin(), text.end(), '\n')) + 1;
}

std::string checked_text(const std::string& file, std::string_view bytes) {
  Allowance().take(file, bytes);
  std::string text;
  try {
    text = decode_text(bytes);
    if (contains(text, "\r")) text = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
  } catch (const Error& error) {
    throw InputError(file, 1, std::string("the file ") + error.what());
  }
  for (std::string_view rest = text; !rest.empty();) {
    if (static_cast<signed char>(rest.front()) > 0) {
      rest.remove_prefix(1);
    } else if (const char32_t c = take_char(rest); c == 0 || c >= kRawByte) {
      throw InputError(file, line_at(text, text.size() - rest.size()),
                       "this is not UTF-8 text; save the file as UTF-8");
    }
  }
  return text;
}

// yaml-cpp's messages do not point at characters that look like spaces.
std::string hint_for(std::string_view text, int line) {
  const auto lines = lines_of(text);
  for (size_t i = line > 1 ? line - 2 : 0; i < std::min<size_t>(line, lines.size()); ++i) {
    if (contains(lines[i].substr(0, lines[i].find_first_not_of(" \t")), "\t"))
      return "; indent with spaces, not tabs";
    if (contains(lines[i], "\xC2\xA0")) return "; there is a no-break space here or just above";
  }
  return "";
}

// True if a `---` line is all that stands between the previous document and `offset`.
bool follows_marker(std::string_view text, size_t offset) {
  return offset > 0 && offset <= text.size() && text[offset - 1] == '\n' &&
         text.substr(offset).starts_with("---");
}

}  // namespace

void Allowance::take(const std::string& file, std::string_view bytes) {
  if ((bytes_ += bytes.size()) > limits::kYamlBytes)
    throw InputError(file, 1, beyond("the size of the YAML", limits::kYamlBytes));
  // yaml-cpp may hold a whole file's tokens before it gives the first, so they are counted here.
  static constexpr auto kMarks = table_of("\n\r,:-?&![]{}\"'*");
  for (const char c : bytes) marks_ += kMarks[static_cast<unsigned char>(c)] ? 1 : 0;
  if (marks_ > limits::kYamlMarks)
    throw InputError(file, 1,
                     beyond("the number of lines and punctuation marks", limits::kYamlMarks));
}

std::vector<Node> parse_all(const std::string& file, std::string_view bytes, RepeatedKeys repeated,
                            bool abbreviate) {
  const std::string whole = checked_text(file, bytes);
  Builder builder(file, repeated);
  const std::string text = abbreviate ? builder.abbreviations.shorten(whole) : whole;
  // An unclosed quote swallows the rest of the file unnoticed, unless the last line is unfinished.
  std::istringstream stream(text + (text.ends_with('\n') ? "# end" : "\n# end"));
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
      const auto offset = static_cast<size_t>(builder.document_offset);
      if (builder.documents.size() > 1 && !follows_marker(text, offset)) {
        throw InputError(file, line_at(text, offset), "unexpected text; check the indentation");
      }
    }
  } catch (const YAML::Exception& error) {
    const int last = line_at(text, text.size() - (text.ends_with('\n') ? 1 : 0));
    const int line = std::clamp(error.mark.line + 1, 1, last);
    throw InputError(file, line,
                     contains(error.msg, "EOF in scalar") ? "a quote is never closed"
                                                          : error.msg + hint_for(text, line));
  }
  std::erase_if(builder.documents, [](const Node& node) { return !node.has_value(); });
  return builder.documents;
}

Node parse(const std::string& file, std::string_view bytes, RepeatedKeys repeated) {
  const std::vector<Node> documents = parse_all(file, bytes, repeated);
  if (documents.size() > 1) documents[1].fail("only one YAML document is allowed here");
  if (documents.empty()) return Node::null({std::make_shared<const std::string>(file), 1});
  return documents.front();
}

}  // namespace whittle::yaml
