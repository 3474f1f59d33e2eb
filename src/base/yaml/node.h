#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"

namespace whittle::yaml {

struct Entry;

// An immutable YAML value with merges resolved. Copies are cheap, and edits return a new node, so
// that changing one use of an anchor never changes another.
class Node {
 public:
  enum class Kind { Absent, Null, Scalar, List, Map };
  struct Place {
    std::shared_ptr<const std::string> file;
    int line = 0;
  };

  Node() = default;
  static Node null(Place place);
  // `plain` scalars take their type from their spelling. The others are strings.
  static Node scalar(std::string text, bool plain, Place place);
  static Node string(std::string text);
  static Node boolean(bool value) { return scalar(value ? "true" : "false", true, {}); }
  static Node list(std::vector<Node> items, Place place);
  static Node list(std::vector<Node> items);
  static Node map(std::vector<Entry> entries, Place place);
  static Node map();

  Kind kind() const;
  bool present() const { return kind() != Kind::Absent; }
  bool has_value() const { return present() && kind() != Kind::Null; }
  bool is_scalar() const { return kind() == Kind::Scalar; }
  bool is_list() const { return kind() == Kind::List; }
  bool is_map() const { return kind() == Kind::Map; }
  bool plain() const;
  // Each is empty for a node of another kind.
  const std::string& text() const;
  const std::vector<Node>& items() const;
  const std::vector<Entry>& entries() const;
  // Absent if there is no such key.
  const Node& operator[](std::string_view key) const;
  // The first of these keys that is present.
  const Node& first_of(std::initializer_list<std::string_view> keys) const;

  Node with(std::string_view key, const Node& value) const;
  Node without(std::string_view key) const;
  // This map with the entries of `other` on top.
  Node overlaid(const Node& other) const;

  // Typed reads. They throw InputError, naming the place and `what` was being read.
  const std::string& as_string(std::string_view what) const;
  bool as_bool(std::string_view what, bool fallback) const;
  int as_int(std::string_view what, int fallback, int least, int most) const;
  // One scalar or a list of them.
  std::vector<Node> as_scalars(std::string_view what) const;
  Strings as_strings(std::string_view what) const;
  const Node& expect_map(std::string_view what) const;
  const Node& expect_keys(std::string_view what, const Strings& known) const;

  const Place& place() const;
  // "file:line".
  std::string where() const;
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  struct Data;
  explicit Node(Data data);
  const Data& data() const;

  std::shared_ptr<const Data> data_;
};

struct Entry {
  Node key;
  Node value;
};

}  // namespace whittle::yaml
