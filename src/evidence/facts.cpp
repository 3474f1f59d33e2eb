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
              kSkippedTest == kWordTestSkipped && kFailedToLoad == kWordFailedToLoad);

std::string key_of(Fact fact, std::string_view subject) {
  return std::string(1, static_cast<char>(fact)).append(subject);
}

template <class Subjects>
auto& row_of(Subjects& subjects, Fact fact, std::string_view subject, std::string_view name) {
  auto& names = subjects[key_of(fact, subject)];
  const auto found = names.find(name);
  return found != names.end() ? found->second : names[std::string(name)];
}

// Rows with no bytes are left out.
template <class Subjects, class Size, class Encode>
TableWriter writer_of(const Subjects& subjects, Size size_of, Encode encode) {
  std::vector<TableWriter::Entry> entries;
  for (const auto& [key, names] : subjects) {
    size_t size = 0;
    for (const auto& [name, row] : names)
      size += size_of(row) == 0 ? 0 : name.size() + size_of(row);
    if (size == 0) continue;
    entries.push_back({key, size, [&rows = names, size_of, encode] {
                         ByteWriter out;
                         for (const auto& [name, row] : rows) {
                           if (size_of(row) == 0) continue;
                           out.text(name);
                           out.text(encode(row));
                         }
                         return out.bytes();
                       }});
  }
  return TableWriter(std::move(entries));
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
  return row_of(subjects_, fact, subject, name);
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

TableWriter FactTable::writer() const {
  return writer_of(
      subjects_, [](const Bitmap& who) { return 1 + who.bytes().size(); },
      [](const Bitmap& who) { return who.bytes(); });
}

void FactTable::for_each(const FactVisitor& visit) const {
  for (const auto& [key, names] : subjects_) {
    for (const auto& [name, who] : names)
      visit(static_cast<Fact>(key.front()), std::string_view(key).substr(1), name, who);
  }
}

namespace {

// A bitmap never ends in a zero byte, so one marks the other form: each run's gap and length.
void put_shortest_form(const Bitmap& tests, ByteWriter& out) {
  const std::string_view bitmap = tests.bytes();
  // Each run takes two bytes or more. A small saving is not worth finding.
  if (4 * tests.runs() >= bitmap.size()) return out.text(bitmap);
  ByteWriter runs;
  size_t first = 0;
  size_t end = 0;
  tests.for_each([&](size_t test) {
    if (end == 0 || test != end) {
      if (end != 0) runs.number(end - first);
      runs.number(test - end);
      first = test;
    }
    end = test + 1;
  });
  runs.number(end - first);
  runs.number(0);
  out.text(runs.bytes().size() < bitmap.size() ? runs.bytes() : bitmap);
}

// Adds either form, of a recording of `count` tests, from the bit `offset`, which starts a byte.
void add_form(std::string_view form, size_t count, size_t offset, Bitmap& to) {
  if (!form.ends_with('\0')) {
    if (form.size() > (count + 7) / 8) throw Error("a fact has more tests than its recording");
    return to.add_bytes(offset / 8, form);
  }
  size_t end = 0;
  for (ByteReader in(form.substr(0, form.size() - 1)); !in.done();) {
    const size_t first = end + in.index(count - end);
    end = first + in.index(count - first + 1);
    Budget::spend(2 + (end - first) / 64);
    to.set_range(offset + first, offset + end);
  }
}

}  // namespace

void TestFacts::Row::add(size_t recording, const Bitmap& tests) {
  if (recording != recording_ && tests_.any()) {
    constexpr size_t kPieceBytes = 500;
    ByteWriter pair;
    pair.number(recording_);
    put_shortest_form(tests_, pair);
    if (pieces_.empty() || pieces_.back().size() + pair.bytes().size() > pieces_.back().capacity())
      pieces_.emplace_back().reserve(
          std::max(pair.bytes().size(), std::min(4 * size_, kPieceBytes)));
    pieces_.back() += pair.bytes();
    size_ += pair.bytes().size();
    tests_.clear();
  }
  recording_ = recording;
  tests_ |= tests;
}

std::string TestFacts::Row::encode() const {
  ByteWriter pairs;
  for (const std::string& piece : pieces_) pairs.raw(piece);
  if (tests_.any()) {
    pairs.number(recording_);
    put_shortest_form(tests_, pairs);
  }
  std::vector<std::pair<size_t, std::string_view>> sets;
  for (ByteReader in(pairs.bytes()); !in.done();) {
    const size_t recording = in.number();
    sets.emplace_back(recording, in.text());
  }
  std::ranges::sort(sets, {}, [](const auto& set) { return set.first; });
  ByteWriter out;
  Bitmap tests;
  for (auto first = sets.begin(); first != sets.end();) {
    const auto end =
        std::find_if(first, sets.end(), [&](auto& set) { return set.first != first->first; });
    out.number(first->first);
    if (end == first + 1) {
      out.text(first++->second);
      continue;
    }
    for (tests.clear(); first != end; ++first) add_form(first->second, UINT32_MAX, 0, tests);
    put_shortest_form(tests, out);
  }
  return out.bytes();
}

TestFacts::Row& TestFacts::at(Fact fact, std::string_view subject, std::string_view name) {
  return row_of(subjects_, fact, subject, name);
}

void TestFacts::add(size_t recording, Fact fact, std::string_view subject, std::string_view name,
                    const Bitmap& tests) {
  if (tests.any()) at(fact, subject, name).add(recording, tests);
}

TableWriter TestFacts::writer() const {
  return writer_of(
      subjects_, [](const Row& row) { return row.size(); },
      [](const Row& row) { return row.encode(); });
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
    visit(recording, in.text(), end - first);
  }
}

Bitmap StoredFacts::who(const Named& named) const {
  Budget::spend(named.tests.size());
  Bitmap all = Bitmap::from_bytes(named.recordings);
  split(named.tests, [&](size_t recording, std::string_view form, size_t count) {
    add_form(form, count, places_[recording].first, all);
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
    const std::function<void(Fact, std::string_view, std::string_view, const TestsByRecording&)>&
        visit) const {
  TestsByRecording sets;
  for_each_in(tests_, [&](Fact fact, auto subject, auto name, std::string_view tests) {
    sets.clear();
    split(tests, [&](size_t recording, std::string_view form, size_t count) {
      add_form(form, count, 0, sets.emplace_back(recording, Bitmap()).second);
    });
    visit(fact, subject, name, sets);
  });
}

}  // namespace whittle::evidence
