#include "base/yaml/node.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/budget.h"
#include "base/error.h"

namespace whittle::yaml {

struct Node::Data {
  Kind kind = Kind::Absent;
  Place place{};
  std::string text{};
  bool plain = false;
  std::vector<Node> items{};
  std::vector<Entry> entries{};
};

Node::Node(Data data) : data_(std::make_shared<const Data>(std::move(data))) {
  Budget::spend(200 * (1 + entries().size() + items().size()) + text().size());
}

const Node::Data& Node::data() const {
  static const Data absent;
  return data_ ? *data_ : absent;
}

Node Node::null(Place place) { return Node({.kind = Kind::Null, .place = std::move(place)}); }

Node Node::scalar(std::string text, bool plain, Place place) {
  return Node({Kind::Scalar, std::move(place), std::move(text), plain});
}

Node Node::string(std::string text) { return scalar(std::move(text), false, {}); }

Node Node::list(std::vector<Node> items, Place place) {
  return Node({.kind = Kind::List, .place = std::move(place), .items = std::move(items)});
}

Node Node::list(std::vector<Node> items) { return list(std::move(items), {}); }

Node Node::map(std::vector<Entry> entries, Place place) {
  return Node({.kind = Kind::Map, .place = std::move(place), .entries = std::move(entries)});
}

Node Node::map() { return map({}, {}); }

Node::Kind Node::kind() const { return data().kind; }
const Node::Place& Node::place() const { return data().place; }
bool Node::plain() const { return data().plain; }
const std::string& Node::text() const { return data().text; }
const std::vector<Node>& Node::items() const { return data().items; }
const std::vector<Entry>& Node::entries() const { return data().entries; }

const Node& Node::operator[](std::string_view key) const { return first_of({key}); }

const Node& Node::first_of(std::initializer_list<std::string_view> keys) const {
  static const Node absent;
  Budget::spend(4 * keys.size() * entries().size());
  for (const std::string_view key : keys) {
    for (const Entry& entry : entries()) {
      if (entry.key.text() == key) return entry.value;
    }
  }
  return absent;
}

Node Node::with(std::string_view key, const Node& value) const {
  std::vector<Entry> all;
  all.reserve(entries().size() + 1);
  for (const Entry& entry : entries())
    all.push_back({entry.key, entry.key.text() == key ? value : entry.value});
  if (std::none_of(all.begin(), all.end(), [key](auto& entry) { return entry.key.text() == key; }))
    all.push_back({scalar(std::string(key), true, data().place), value});
  return map(std::move(all), data().place);
}

Node Node::without(std::string_view key) const {
  if (!(*this)[key].present()) return *this;
  std::vector<Entry> kept = entries();
  std::erase_if(kept, [key](const Entry& entry) { return entry.key.text() == key; });
  return map(std::move(kept), data().place);
}

Node Node::overlaid(const Node& other) const {
  std::vector<Entry> all = entries();
  for (const Entry& entry : other.entries()) {
    Budget::spend(4 * all.size());
    const auto same = std::find_if(all.begin(), all.end(), [&](const Entry& mine) {
      return mine.key.text() == entry.key.text();
    });
    if (same == all.end()) {
      all.push_back(entry);
    } else {
      same->value = entry.value;
    }
  }
  return map(std::move(all), data().place);
}

const std::string& Node::as_string(std::string_view what) const {
  if (has_value() && !is_scalar()) fail(fmt::format("{} must be a string", what));
  return text();
}

bool Node::as_bool(std::string_view what, bool fallback) const {
  if (!has_value()) return fallback;
  const std::string word = lower(text());
  if (word != "true" && word != "false") fail(fmt::format("{} must be true or false", what));
  return word == "true";
}

int Node::as_int(std::string_view what, int fallback, int least, int most) const {
  if (!has_value()) return fallback;
  const auto value = parse_int(text());
  if (!value || *value < least || *value > most) {
    fail(fmt::format("{} must be a whole number from {} to {}", what, least, most));
  }
  return static_cast<int>(*value);
}

std::vector<Node> Node::as_scalars(std::string_view what) const {
  if (!has_value()) return {};
  std::vector<Node> all = is_list() ? items() : std::vector<Node>{*this};
  for (const Node& item : all) {
    if (!item.is_scalar()) item.fail(fmt::format("{} must be a string or a list of strings", what));
  }
  return all;
}

Strings Node::as_strings(std::string_view what) const {
  Strings texts;
  for (const Node& item : as_scalars(what)) texts.push_back(item.text());
  return texts;
}

const Node& Node::expect_map(std::string_view what) const {
  if (has_value() && !is_map())
    fail(fmt::format("{} must be a mapping{}", what,
                     contains(text(), "\xC2\xA0") ? "; there is a no-break space here" : ""));
  return *this;
}

const Node& Node::expect_keys(std::string_view what, const Strings& known) const {
  for (const auto& [key, value] : expect_map(what).entries()) {
    if (!has(known, key.text())) {
      key.fail(
          fmt::format("unknown key '{}' in {}{}", key.text(), what, suggest(key.text(), known)));
    }
  }
  return *this;
}

std::string Node::where() const {
  return place().file ? fmt::format("{}:{}", *place().file, place().line) : "(generated)";
}

void Node::fail(const std::string& cause) const { throw InputError(where() + ": " + cause); }

}  // namespace whittle::yaml
