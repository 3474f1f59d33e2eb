#include "ci/github/strategy.h"

#include "ci/github/expression.h"

namespace whittle::ci::github {
namespace {

constexpr size_t kMostLegs = 256;
constexpr size_t kMostCombinations = 20'000;  // before `exclude`

// True if `value` has each scalar of `filter`, at the same place.
bool fits(const Json& filter, const Json& value) {
  Budget::spend(300);
  if (!filter.is_structured()) return loosely_equal(filter, value);
  for (size_t i = 0; filter.is_array() && i < filter.size(); ++i) {
    if (!fits(filter[i], value.is_array() && i < value.size() ? value[i] : Json())) return false;
  }
  for (auto part = filter.begin(); filter.is_object() && part != filter.end(); ++part) {
    if (!fits(*part, value.is_object() ? value.value(part.key(), Json()) : Json())) return false;
  }
  return true;
}

std::optional<std::vector<Json>> product_of(const Json& dimensions) {
  std::vector<Json> legs(dimensions.empty() ? 0 : 1, Json::object());
  for (const auto& [key, values] : dimensions.items()) {
    if (!values.is_array() || legs.size() * values.size() > kMostCombinations) return std::nullopt;
    for (const Json& leg : std::exchange(legs, {})) {
      for (const Json& value : values) {
        Budget::spend(1000 * (leg.size() + 1));
        legs.emplace_back(leg)[key] = value;
      }
    }
  }
  return legs;
}

void add_values(const Json& value, Strings& out) {
  if (!value.is_structured()) {
    if (!as_text(value).empty()) out.push_back(as_text(value));
    return;
  }
  for (const Json& inner : value) add_values(inner, out);
}

}  // namespace

std::optional<std::vector<Json>> legs_of(const Json& matrix) {
  if (matrix.is_null()) return std::vector<Json>(1);
  if (!matrix.is_object() || !is_known(matrix)) return std::nullopt;
  Json dimensions = matrix;
  dimensions.erase("include");
  dimensions.erase("exclude");
  auto legs = product_of(dimensions);
  if (!legs) return std::nullopt;
  for (const Json& filter : matrix.value("exclude", Json()))
    std::erase_if(*legs, [&](const Json& leg) { return fits(filter, leg); });
  const size_t combinations = legs->size();
  for (const Json& entry : matrix.value("include", Json())) {
    if (!entry.is_object()) return std::nullopt;
    Json filter = Json::object();
    Json extra = Json::object();
    for (const auto& [key, value] : entry.items())
      (dimensions.contains(key) ? filter : extra)[key] = value;
    bool matched = false;
    for (size_t i = 0; i < combinations; ++i) {
      if (!fits(filter, (*legs)[i])) continue;
      (*legs)[i].update(extra);
      matched = true;
    }
    if (!matched) legs->push_back(entry);
  }
  return legs->empty() || legs->size() > kMostLegs ? std::nullopt : legs;
}

Json excluding(Json matrix, const std::vector<Json>& idle) {
  Json entries = Json::array();
  std::vector<Json> legs = legs_of(matrix).value_or(std::vector<Json>());
  for (const Json& leg : idle) {
    Json entry = Json::object();
    for (const auto& [key, value] : leg.items()) {
      if (matrix.contains(key) && !is_one_of(key, "include exclude")) entry[key] = value;
    }
    std::vector<Json> rest = legs;
    if (entry.empty() || std::erase(rest, leg) == 0) continue;
    Json narrowed = matrix;
    narrowed["exclude"].push_back(entry);
    // An `include` that fitted only this leg would become a leg of its own.
    if (legs_of(narrowed) != rest) continue;
    matrix = std::move(narrowed);
    legs = std::move(rest);
    entries.push_back(std::move(entry));
  }
  return entries;
}

std::string leg_name(const Json& leg) {
  Strings values;
  add_values(leg, values);
  return join(values, ", ");
}

Json canonical(const Json& value) {
  if (!value.is_structured()) return as_text(value);
  Json copy = value;
  for (Json& inner : copy) inner = canonical(inner);
  return copy;
}

}  // namespace whittle::ci::github
