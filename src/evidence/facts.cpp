#include "evidence/facts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "recorder/format.h"

namespace whittle::evidence {
namespace {

// Evidence stores a trait in the word that the recorder used, and is a format of its own.
static_assert(kReadDocstring == kWordDocstring && kReadSignature == kWordSignature &&
              kRaisedTypeError == kWordTypeError && kReadLineNumber == kWordLineNumber &&
              kByName == kWordByName && kLeftValue == kWordSetsUp && kChecked == kWordChecked &&
              kOnlyKind == kWordKind && kFilledCache == kWordFilled &&
              kImportedModule == kWordImported && kRanTest == kWordTestRan &&
              kSkippedTest == kWordTestSkipped);

std::string key_of(Fact fact, std::string_view subject) {
  return std::string(1, static_cast<char>(fact)).append(subject);
}

template <class Visit>
void for_each_in(const StoredTable& table, const Visit& visit) {
  table.for_each([&](std::string_view key, std::string_view names) {
    for (ByteReader in(names); !in.done();) {
      const std::string_view name = in.text();
      visit(static_cast<Fact>(key.front()), key.substr(1), name, in.text());
    }
  });
}

}  // namespace

std::string joined(std::string_view first, std::string_view second) {
  return std::string(first).append(1, '\0').append(second);
}

std::pair<std::string_view, std::string_view> parts_of(std::string_view both) {
  const size_t end = std::min(both.find('\0'), both.size());
  return {both.substr(0, end), both.substr(std::min(end + 1, both.size()))};
}

std::string use_of(Fact fact, std::string_view subject, std::string_view name) {
  return joined(key_of(fact, subject), name);
}

std::string distribution_name(std::string_view name) {
  return replace_all(replace_all(lower(name), "-", "_"), ".", "_");
}

std::string job_digest(std::string_view text) {
  return fmt::format("{:016x}", whittle_checksum(text.data(), text.size()));
}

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

void FactTable::for_each(const FactVisitor& visit) const {
  for (const auto& [key, names] : subjects_) {
    for (const auto& [name, who] : names)
      visit(static_cast<Fact>(key.front()), std::string_view(key).substr(1), name, who);
  }
}

namespace {

// A bitmap never ends in a zero byte, so one marks the other form: each run's gap and length.
std::string shortest_form(const Bitmap& tests) {
  std::string bitmap = tests.bytes();
  if (2 * tests.runs() >= bitmap.size()) return bitmap;  // each run takes two bytes or more
  const std::vector<size_t> members = tests.members();
  ByteWriter runs;
  size_t end = 0;
  for (size_t i = 0; i < members.size() && runs.bytes().size() < bitmap.size();) {
    const size_t first = members[i];
    runs.number(first - end);
    for (end = first; i < members.size() && members[i] == end; ++i) ++end;
    runs.number(end - first);
  }
  return runs.bytes().size() + 1 < bitmap.size() ? runs.bytes() + '\0' : bitmap;
}

// From either form, for a recording of `count` tests.
std::string bitmap_of(std::string_view form, size_t count) {
  if (!form.ends_with('\0')) {
    if (form.size() > (count + 7) / 8) throw Error("a fact has more tests than its recording");
    return std::string(form);
  }
  std::string bitmap;
  size_t end = 0;
  for (ByteReader in(form.substr(0, form.size() - 1)); !in.done();) {
    const size_t first = end + in.index(count - end);
    end = first + in.index(count - first + 1);
    Budget::spend(end - first);
    bitmap.resize((end + 7) / 8);
    for (size_t i = first; i < end; ++i)
      bitmap[i / 8] = static_cast<char>(bitmap[i / 8] | 1 << i % 8);
  }
  return bitmap;
}

// As stored: each recording once, in order.
std::string merge_recordings(std::string_view pairs) {
  std::vector<std::pair<size_t, std::string_view>> sets;
  for (ByteReader in(pairs); !in.done();) {
    const size_t recording = in.number();
    sets.emplace_back(recording, in.text());
  }
  std::sort(sets.begin(), sets.end());
  ByteWriter out;
  for (auto first = sets.begin(); first != sets.end();) {
    const auto end =
        std::find_if(first, sets.end(), [&](auto& set) { return set.first != first->first; });
    out.number(first->first);
    if (end == first + 1) {
      out.text(first++->second);
      continue;
    }
    Bitmap tests;
    for (; first != end; ++first) tests.add_bytes(0, bitmap_of(first->second, UINT32_MAX));
    out.text(shortest_form(tests));
  }
  return out.bytes();
}

}  // namespace

void TestFacts::Row::pack() {
  if (!tests.any()) return;
  packed.number(recording);
  packed.text(shortest_form(tests));
  tests.clear();
}

void TestFacts::add(size_t recording, Fact fact, std::string_view subject, std::string_view name,
                    const Bitmap& tests) {
  if (!tests.any()) return;
  auto& names = subjects_[key_of(fact, subject)];
  const auto found = names.find(name);
  Row& row = found != names.end() ? found->second : names[std::string(name)];
  if (row.recording != recording) row.pack();
  row.recording = recording;
  row.tests |= tests;
}

Table TestFacts::encode() const {
  Table table;
  for (const auto& [key, names] : subjects_) {
    ByteWriter out;
    for (auto [name, row] : names) {
      row.pack();
      out.text(name);
      out.text(merge_recordings(row.packed.bytes()));
    }
    table.emplace(key, out.bytes());
  }
  return table;
}

StoredFacts::StoredFacts(StoredTable recordings, StoredTable tests,
                         const std::vector<size_t>& test_counts)
    : table_(std::move(recordings)), tests_(std::move(tests)) {
  size_t end = test_counts.size();
  for (const size_t count : test_counts) {
    const size_t first = (end + 7) / 8 * 8;
    places_.emplace_back(first, end = first + count);
  }
}

template <class Visit>
void StoredFacts::split(std::string_view tests, const Visit& visit) const {
  for (ByteReader in(tests); !in.done();) {
    const size_t recording = in.index(places_.size());
    const auto [first, end] = places_[recording];
    visit(recording, bitmap_of(in.text(), end - first));
  }
}

Bitmap StoredFacts::who(const Named& named) const {
  Budget::spend(named.tests.size());
  Bitmap all = Bitmap::from_bytes(named.recordings);
  split(named.tests, [&](size_t recording, std::string_view bytes) {
    all.add_bytes(places_[recording].first / 8, bytes);
  });
  return all;
}

Bitmap StoredFacts::who(Fact fact, std::string_view subject, std::string_view name) const {
  const std::string key = key_of(fact, subject);
  const auto find = [&](const StoredTable& table) {
    for (ByteReader in(table.find(key)); !in.done();) {
      const bool wanted = in.text() == name;
      const std::string_view value = in.text();
      if (wanted) return value;
    }
    return std::string_view();
  };
  const std::string_view recordings = find(table_);
  return recordings.empty() ? Bitmap() : who({name, recordings, find(tests_)});
}

std::vector<StoredFacts::Named> StoredFacts::names(Fact fact, std::string_view subject) const {
  const std::string key = key_of(fact, subject);
  std::vector<Named> all;
  for (ByteReader in(table_.find(key)); !in.done();) all.push_back({in.text(), in.text(), ""});
  // Both are sorted, and a recording has every fact that its tests have.
  auto named = all.begin();
  for (ByteReader in(all.empty() ? "" : tests_.find(key)); !in.done(); named->tests = in.text()) {
    const std::string_view name = in.text();
    named = std::find_if(named, all.end(), [&](const Named& other) { return other.name == name; });
    if (named == all.end()) throw Error("a test has a fact that its recording lacks");
  }
  return all;
}

Bitmap StoredFacts::with_all_tests(Bitmap who) const {
  if (!has_tests()) return who;
  for (const size_t index : recordings_in(who).members())
    who.set_range(places_[index].first, places_[index].second);
  return who;
}

void StoredFacts::for_each(const FactVisitor& visit) const {
  for_each_in(table_, [&](Fact fact, auto subject, auto name, std::string_view who) {
    visit(fact, subject, name, Bitmap::from_bytes(who));
  });
}

void StoredFacts::for_each_of_tests(
    const std::function<void(size_t, Fact, std::string_view, std::string_view, const Bitmap&)>&
        visit) const {
  for_each_in(tests_, [&](Fact fact, auto subject, auto name, std::string_view tests) {
    split(tests, [&](size_t recording, std::string_view bytes) {
      visit(recording, fact, subject, name, Bitmap::from_bytes(bytes));
    });
  });
}

}  // namespace whittle::evidence
