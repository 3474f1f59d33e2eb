#include "base/yaml/editor.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/yaml/parse.h"
#include "base/yaml/write.h"

namespace whittle::yaml {
namespace {

size_t indent_of(std::string_view line) {
  return std::min(line.find_first_not_of(' '), line.size());
}

// The key of a list's item is its index.
const Node& child_of(const Node& node, const std::string& key) {
  const auto index = node.is_list() ? parse_int(key) : std::nullopt;
  return index ? node.items().at(static_cast<size_t>(*index)) : node[key];
}

Node with_value(const Node& node, std::span<const std::string> keys, const Node& value) {
  if (keys.empty()) return value;
  const Node child = with_value(child_of(node, keys.front()), keys.subspan(1), value);
  const auto index = node.is_list() ? parse_int(keys.front()) : std::nullopt;
  if (!index) return node.with(keys.front(), child);
  std::vector<Node> items = node.items();
  items.at(static_cast<size_t>(*index)) = child;
  return Node::list(items);
}

std::string spelt(const Node& scalar) {
  const std::string& text = scalar.text();
  const bool bare = !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
    return is_word(c) || c == '-' || c == '.' || c == '/';
  });
  return bare ? text : std::string(trim(write(Node::string(text))));
}

}  // namespace

Editor::Editor(std::string file, std::string_view text)
    : file_(std::move(file)),
      mark_(text.starts_with("\xEF\xBB\xBF") ? text.substr(0, 3) : ""),
      newline_(contains(text, "\r\n") ? "\r\n" : "\n"),
      root_(parse(file_, text)) {
  for (std::string_view rest = text.substr(mark_.size()); !rest.empty();) {
    lines_.emplace_back(rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1));
    rest.remove_prefix(lines_.back().size());
  }
  if (text.find('\0') != std::string_view::npos || contains(replace_all(text, "\r\n", ""), "\r"))
    throw InputError(file_, 1, "to have it edited, save the file as UTF-8, with LF or CRLF");
  if (lines_.empty() || lines_.back().ends_with('\n')) return;
  lines_.back() += newline_;
  root_ = parse(file_, this->text());  // a block scalar there has gained a line end
}

std::string Editor::text() const { return mark_ + join(lines_, ""); }

const Node& Editor::at(const Strings& keys) const {
  const Node* node = &root_;
  for (const std::string& key : keys) node = &child_of(*node, key);
  return *node;
}

size_t Editor::line_of(const Strings& keys) const {
  for (const auto& [key, value] : at({keys.begin(), keys.end() - 1}).entries()) {
    if (key.text() == keys.back())
      return std::min(static_cast<size_t>(key.place().line), lines_.size()) - 1;
  }
  return 0;
}

size_t Editor::end_of(size_t first) const {
  const size_t indent = indent_of(lines_[first]);
  const bool is_item = trim(lines_[first]).starts_with('-');
  size_t end = first + 1;
  for (size_t i = end; i < lines_.size(); ++i) {
    const std::string_view text = trim(lines_[i]);
    const size_t own = indent_of(lines_[i]);
    if (text.empty() || (text.starts_with('#') && own <= indent)) continue;
    // A list need not be indented under its key.
    if (own < indent || (own == indent && (is_item || !text.starts_with("- ")))) break;
    end = i + 1;
  }
  return end;
}

std::optional<Node> Editor::parsed(const Strings& lines) const {
  try {
    return parse(file_, join(lines, ""));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string Editor::comment_on(size_t line) const {
  const std::string& text = lines_[line];
  for (size_t at = text.find(" #"); at != std::string::npos; at = text.find(" #", at + 1)) {
    Strings lines = lines_;
    lines[line] = text.substr(0, at) + newline_;
    if (const auto without = parsed(lines); without && digest(*without) == digest(root_)) {
      const size_t start = text.find_last_not_of(' ', at) + 1;
      return text.substr(start, text.find_last_not_of("\r\n") + 1 - start);
    }
  }
  return "";
}

bool Editor::replace(size_t from, size_t to, const Strings& lines, const Strings& keys,
                     const Node& value) {
  Strings edited(lines_.begin(), lines_.begin() + static_cast<ptrdiff_t>(from));
  for (const std::string& line : lines) edited.push_back(line + newline_);
  edited.insert(edited.end(), lines_.begin() + static_cast<ptrdiff_t>(to), lines_.end());
  const auto result = parsed(edited);
  if (!result || digest(*result) != digest(with_value(root_, keys, value))) return false;
  lines_ = std::move(edited);
  root_ = *result;
  return true;
}

bool Editor::set(const Strings& keys, const std::string& value, std::string_view before) {
  const auto node = parsed({"k: " + value});
  const Node& parent = at({keys.begin(), keys.end() - 1});
  if (!node || parent.entries().empty()) return false;
  const bool exists = at(keys).present();
  Strings neighbour = keys;
  if (!exists)
    neighbour.back() = parent[before].present() ? before : parent.entries().front().key.text();
  const size_t line = line_of(neighbour);
  const std::string entry = std::string(indent_of(lines_[line]), ' ') + keys.back() + ": " + value;
  if (!exists) return replace(line, line, {entry}, keys, (*node)["k"]);
  size_t end = end_of(line);
  while (end > line + 1 && trim(lines_[end - 1]).starts_with('#')) --end;
  return replace(line, end, {entry + comment_on(line)}, keys, (*node)["k"]);
}

bool Editor::add_to_list(const Strings& keys, const std::string& word, std::string_view before) {
  const Node& list = at(keys);
  const std::string item = spelt(Node::string(word));
  if (list.is_list() && !list.items().empty() && end_of(line_of(keys)) > line_of(keys) + 1) {
    if (insert_after(keys, list.items().size() - 1, item)) return true;
  }
  Strings items;
  for (const Node& each : list.as_scalars(keys.back())) items.push_back(spelt(each));
  items.push_back(item);
  return set(keys, "[" + join(items, ", ") + "]", before);
}

bool Editor::insert_after(const Strings& keys, size_t index, const std::string& value) {
  std::vector<Node> items = at(keys).items();
  const auto node = parsed({value});
  if (!node) return false;
  size_t first = std::min(static_cast<size_t>(items.at(index).place().line), lines_.size()) - 1;
  while (first > 0 && !trim(lines_[first]).starts_with('-')) --first;
  items.insert(items.begin() + static_cast<ptrdiff_t>(index) + 1, *node);
  const size_t end = end_of(first);
  return replace(end, end, {std::string(indent_of(lines_[first]), ' ') + "- " + value}, keys,
                 Node::list(items));
}

bool Editor::append(const Strings& keys, std::string_view entries) {
  const Node& map = at(keys);
  const auto added = parsed({std::string(entries)});
  if (!added || map.entries().empty()) return false;
  Strings last = keys;
  last.push_back(map.entries().back().key.text());
  const size_t indent = lines_[line_of(last)].find_first_not_of(" -");
  const size_t level =
      std::max<size_t>(2, indent - std::min(indent, indent_of(lines_[line_of(keys)])));
  Strings lines;
  for (const std::string_view line : lines_of(entries)) {
    const size_t own = indent + indent_of(line) / 2 * level;
    lines.push_back(line.empty() ? "" : std::string(own, ' ').append(trim(line)));
  }
  const size_t end = end_of(line_of(last));
  return replace(end, end, lines, keys, map.overlaid(*added));
}

}  // namespace whittle::yaml
