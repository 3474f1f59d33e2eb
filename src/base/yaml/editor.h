#pragma once

#include "base/yaml/node.h"

namespace whittle::yaml {

// Edits a file by lines, so that its comments and layout stay. Each edit is parsed again, and is
// refused unless it changed just what it was meant to: an anchor or a flow mapping may be in the
// way.
class Editor {
 public:
  // Throws InputError.
  Editor(std::string file, std::string_view text);

  const Node& root() const { return root_; }
  std::string text() const;

  // In each of these, `keys` lead from the root, through a list by its index, and the result is
  // false if the edit is refused. `value` is YAML on one line. A new key goes before `before`, or
  // else first.
  bool set(const Strings& keys, const std::string& value, std::string_view before = "");
  // A scalar or nothing there becomes a list.
  bool add_to_list(const Strings& keys, const std::string& word, std::string_view before = "");
  bool insert_after(const Strings& keys, size_t index, const std::string& value);
  // `entries` is a block mapping, indented by two spaces a level.
  bool append(const Strings& keys, std::string_view entries);

 private:
  const Node& at(const Strings& keys) const;
  // The line of the last of `keys`, from 0.
  size_t line_of(const Strings& keys) const;
  // The line after the last one of the entry or item that starts on `first`.
  size_t end_of(size_t first) const;
  // The comment that ends a line, with the space before it.
  std::string comment_on(size_t line) const;
  // Puts `lines` in place of those from `from` up to `to`, if `keys` then lead to `value`.
  bool replace(size_t from, size_t to, const Strings& lines, const Strings& keys,
               const Node& value);
  std::optional<Node> parsed(const Strings& lines) const;

  std::string file_;
  std::string mark_;  // of the byte order
  std::string newline_;
  Strings lines_;  // each with its end
  Node root_;
};

}  // namespace whittle::yaml
