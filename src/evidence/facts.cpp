#include "evidence/facts.h"

#include "base/bytes.h"
#include "recorder/format.h"

namespace whittle::evidence {
namespace {

std::string key_of(Fact fact, std::string_view subject) {
  return std::string(1, static_cast<char>(fact)).append(subject);
}

}  // namespace

std::string name_digest(std::string_view name) {
  return std::to_string(whittle_name_digest(name.data(), name.size()));
}

Bitmap& FactTable::at(Fact fact, std::string_view subject, std::string_view name) {
  auto& names = subjects_[key_of(fact, subject)];
  const auto found = names.find(name);
  return found != names.end() ? found->second : names[std::string(name)];
}

bool FactTable::has(Fact fact, std::string_view subject, std::string_view name) const {
  const auto found = subjects_.find(key_of(fact, subject));
  return found != subjects_.end() && found->second.contains(name);
}

std::vector<std::string> FactTable::names(Fact fact, std::string_view subject) const {
  std::vector<std::string> all;
  if (const auto found = subjects_.find(key_of(fact, subject)); found != subjects_.end()) {
    for (const auto& [name, recordings] : found->second) all.push_back(name);
  }
  return all;
}

Table FactTable::encode() const {
  Table table;
  for (const auto& [key, names] : subjects_) {
    ByteWriter out;
    for (const auto& [name, recordings] : names) {
      out.text(name);
      out.text(recordings.bytes());
    }
    table.emplace(key, out.bytes());
  }
  return table;
}

Bitmap StoredFacts::who(Fact fact, std::string_view subject, std::string_view name) const {
  for (ByteReader in(table_.find(key_of(fact, subject))); !in.done();) {
    const bool wanted = in.text() == name;
    const std::string_view recordings = in.text();
    if (wanted) return Bitmap::from_bytes(recordings);
  }
  return {};
}

std::vector<StoredFacts::Named> StoredFacts::names(Fact fact, std::string_view subject) const {
  std::vector<Named> all;
  for (ByteReader in(table_.find(key_of(fact, subject))); !in.done();) {
    const std::string_view name = in.text();
    all.emplace_back(name, in.text());
  }
  return all;
}

void StoredFacts::for_each(const Visitor& visit) const {
  table_.for_each([&](std::string_view key, std::string_view names) {
    for (ByteReader in(names); !in.done();) {
      const std::string_view name = in.text();
      visit(static_cast<Fact>(key.front()), key.substr(1), name, Bitmap::from_bytes(in.text()));
    }
  });
}

}  // namespace whittle::evidence
