#include "collect/test_attribution.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/path.h"
#include "recorder/format.h"

namespace whittle::collect {
namespace {

uint64_t number_in(std::string_view text) {
  const auto number = parse_int(text);
  if (!number || *number < 0) throw Error("a scope's record is malformed");
  return static_cast<uint64_t>(*number);
}

// What Python and coverage.py keep for themselves.
bool is_bookkeeping(std::string_view path) {
  return contains(path, "/__pycache__/") || name_of(path).starts_with(".coverage");
}

bool is_of_code_or_names(char kind) {
  return has(
      std::array{kRecordPython, kRecordExamined, kRecordDocumented, kRecordQuoted, kRecordLookedUp,
                 kRecordReflected, kRecordName, kRecordTrait, kRecordLeft, kRecordLeftForAll},
      kind);
}

}  // namespace

TestAttribution::TestAttribution(const RecordingFile& file, const SuiteTally& suite) {
  scopes_[scope(0)].followers.all_tests = true;
  scopes_[0].is_followed = true;
  scopes_[0].about = "what ran for all tests";
  file.for_each([&](char kind, std::string_view first, std::string_view text) {
    if (kind == kRecordField) return;
    records_.push_back({kind, first, text});
    if (kind == kRecordScope) scope(number_in(first));
    if (kind != kRecordTest) return;
    const TestRun run(first, text);
    all_.set(suite.index_of(run.digest));
    if (run.scope == 0) return;
    Scope& own = scopes_[scope(run.scope)];
    own.test = suite.index_of(run.digest);
    own.about = run.id;
    own.leaves_state = run.leaves != evidence::Leaves::Nothing;
  });
  find_users();
  const bool searched = indexes_.contains(kScopeOfFolders);
  for (const Record& record : records_) {
    if (searched && record.kind == kRecordPython && is_below(record.text, file.root) &&
        !contains(record.text, "/site-packages/")) {
      for (const uint32_t user : record.users)
        hooked_ = hooked_ || scopes_[user].id == kScopeOfFolders;
    }
    for (size_t i = 0; record.kind == kRecordAbout && i < record.users.size(); ++i) {
      scopes_[record.users[i]].about = record.text;
      scopes_[record.users[i]].is_copy = record.first == kWordCopy;
    }
    if (record.kind == kRecordNeeded)
      hand_on(scope(number_in(record.text)), number_in(record.first) == kLeavesForItsFile
                                                 ? evidence::Leaves::StateInFile
                                                 : evidence::Leaves::State);
    if (record.kind != kRecordFollows) continue;
    const uint32_t followed = scope(number_in(record.text));
    for (const uint32_t user : record.users)
      scopes_[scopes_[user].id == kScopeOfFolders ? 0 : user].follows.push_back(followed);
  }
  name_processes();
  link_imports();
  link_files();
  link_graphs();
  spread();
}

uint32_t TestAttribution::scope(uint64_t id) {
  const auto [slot, fresh] = indexes_.try_emplace(id, scopes_.size());
  if (fresh) scopes_.push_back({id});
  return slot->second;
}

// Each scope lists the records that it used. This turns those lists round.
void TestAttribution::find_users() {
  std::vector<std::pair<uint32_t, uint32_t>> uses;  // a record, and a scope
  size_t most = 0;
  for (const Record& record : records_)
    most += record.kind == kRecordScope ? record.text.size() / 2 + 1 : 0;
  uses.reserve(most);
  std::vector<size_t> ends(records_.size());
  for (size_t index = 0; index < records_.size(); ++index) {
    if (records_[index].kind != kRecordScope) continue;
    const uint32_t user = scope(number_in(records_[index].first));
    const std::string_view gaps = records_[index].text;
    size_t record = 0;
    for (const char* at = gaps.begin(); at < gaps.end(); ++at) {
      uint32_t gap = 0;
      const auto [end, error] = std::from_chars(at, gaps.end(), gap);
      if (error != std::errc() || (record += gap) > index)
        throw Error("a scope's record is malformed");
      uses.emplace_back(record, user);
      ++ends[record];
      if ((at = end) == gaps.end()) break;
    }
  }
  users_.resize(uses.size());
  for (size_t index = 0, start = 0; index < records_.size(); ++index) {
    records_[index].users = std::span(users_).subspan(start, ends[index]);
    start += std::exchange(ends[index], start);
  }
  for (const auto& [record, user] : uses) users_[ends[record]++] = user;
}

// A scope between the two sides, so that they need not be linked in pairs.
void TestAttribution::add_join_node(const std::vector<uint32_t>& users,
                                    std::vector<uint32_t> makers) {
  const auto index = static_cast<uint32_t>(scopes_.size());
  scopes_.push_back({UINT64_MAX, std::move(makers)});
  for (const uint32_t user : users) scopes_[user].follows.push_back(index);
}

void TestAttribution::hand_on(uint32_t writer, evidence::Leaves leaves) {
  if (const auto test = scopes_[writer].test)
    handing_on_[*test] = std::max(handing_on_[*test], leaves);
}

// A native case does all its work in the scope of its processes.
void TestAttribution::name_processes() {
  for (Scope& each : scopes_) {
    const auto starter = each.id % 2 == 0 ? indexes_.end() : indexes_.find(each.id - 1);
    if (starter != indexes_.end() && each.about.empty() && scopes_[starter->second].test)
      each.about = scopes_[starter->second].about;
  }
}

// Whoever imported a module follows each of its lines.
void TestAttribution::link_imports() {
  std::map<uint64_t, std::pair<std::string_view, uint32_t>> imports;  // by their first scopes
  for (const Record& record : records_) {
    if (record.kind != kRecordImport) continue;
    const auto numbers = split(record.first, " ");
    if (numbers.size() != 2) throw Error("an import's record is malformed");
    const uint64_t owner = number_in(numbers[1]);
    imports[number_in(numbers[0])] = {record.text, scope(owner == kScopeOfFolders ? 0 : owner)};
  }
  for (uint32_t index = 0; index < scopes_.size(); ++index) {
    const uint64_t id = scopes_[index].id;
    const auto found = imports.find(id - id % kScopesOfImport);
    if (found == imports.end() || id % 2 != 0) continue;
    scopes_[index].file = found->second.first;
    scopes_[found->second.second].follows.push_back(index);
  }
}

// The records of one path lie side by side.
void TestAttribution::link_files() {
  for (auto first = records_.begin(); first != records_.end();) {
    const auto end = std::find_if(first, records_.end(),
                                  [&](const Record& other) { return other.text != first->text; });
    const auto is_write = [](const Record& record) {
      return record.kind == kRecordCreated || record.kind == kRecordAltered;
    };
    if (std::none_of(first, end, is_write) || is_bookkeeping(first->text)) {
      first = end;
      continue;
    }
    std::set<uint32_t> readers;
    std::set<uint32_t> lookers;
    std::set<uint32_t> creators;
    std::set<uint32_t> writers;
    for (; first != end; ++first) {
      const char kind = first->kind;
      for (const uint32_t user : first->users) {
        if (scopes_[user].is_copy) continue;
        // A test and its processes are one.
        const uint32_t owner =
            scopes_[user].id > kScopeOfCheckers ? scope(scopes_[user].id & ~uint64_t{1}) : 0;
        if (kind == kRecordPath || kind == kRecordMoved || kind == kRecordImported)
          readers.insert(owner);
        if (kind == kRecordLook && scopes_[owner].file.empty()) lookers.insert(owner);
        if (kind == kRecordCreated) creators.insert(owner);
        if (is_write(*first)) writers.insert(owner);
      }
    }
    // To open a file for writing is a look too, and one that comes before any write finds nothing.
    for (const uint32_t looker : lookers) {
      const uint64_t id = scopes_[looker].id;
      const auto is_earlier = [&](uint32_t writer) {
        return scopes_[writer].id < id && scopes_[writer].id >> kScopeBits == id >> kScopeBits;
      };
      if (!writers.contains(looker) && any(writers, is_earlier)) readers.insert(looker);
    }
    std::erase_if(readers, [&](uint32_t reader) {
      return creators.contains(reader) || writers == std::set{reader};
    });
    if (readers.empty() || writers.empty()) continue;
    add_join_node({readers.begin(), readers.end()}, {writers.begin(), writers.end()});
    for (const uint32_t writer : writers) hand_on(writer, evidence::Leaves::State);
  }
}

void TestAttribution::link_graphs() {
  // A runner's number is the high half of a scope's, and the low half counts up.
  std::map<uint64_t, uint64_t> first_tests;
  for (const Scope& each : scopes_) {
    if (!each.test) continue;
    uint64_t& first = first_tests.try_emplace(each.id >> kScopeBits, each.id).first->second;
    first = std::min(first, each.id);
  }
  std::set<uint32_t> early_lines;
  for (const Scope& owner : scopes_) {
    const auto first = first_tests.find(owner.id >> kScopeBits);
    if (owner.id != 0 && (first == first_tests.end() || owner.id >= first->second)) continue;
    for (const uint32_t index : owner.follows) {
      if (!scopes_[index].file.empty()) early_lines.insert(index);
    }
  }
  const auto before_tests = [&](uint32_t index) {
    const auto first = first_tests.find(scopes_[index].id >> kScopeBits);
    return first != first_tests.end() &&
           (scopes_[index].id < first->second || early_lines.contains(index));
  };
  // What was made and what was replayed lie side by side, in this order.
  for (size_t i = 1; i < records_.size(); ++i) {
    const Record& made = records_[i - 1];
    if (made.kind != kRecordGraph || records_[i].kind != kRecordGraph ||
        made.text != records_[i].text)
      continue;
    // A file's import cannot replay what a test makes later.
    std::vector<uint32_t> imports;
    std::vector<uint32_t> others;
    for (const uint32_t user : records_[i].users)
      (before_tests(user) && scopes_[user].id > kScopeOfCheckers ? imports : others)
          .push_back(user);
    const std::vector<uint32_t> makers(made.users.begin(), made.users.end());
    std::vector<uint32_t> early = makers;
    std::erase_if(early, [&](uint32_t maker) {
      return scopes_[maker].id > kScopeOfCheckers && !before_tests(maker);
    });
    add_join_node(imports, early);
    add_join_node(others, makers);
  }
}

void TestAttribution::spread() {
  // Most scopes follow earlier ones, so from the last to the first nearly all settle at once.
  std::set<std::pair<uint64_t, uint32_t>> pending;
  for (uint32_t i = 0; i < scopes_.size(); ++i) pending.emplace(scopes_[i].id, i);
  while (!pending.empty()) {
    const Scope& from = scopes_[pending.extract(std::prev(pending.end())).value().second];
    for (const uint32_t index : from.follows) {
      Of& to = scopes_[index].followers;
      const bool grows = (from.followers.all_tests && !to.all_tests) ||
                         (from.test && !to.tests.test(*from.test)) ||
                         !from.followers.tests.subset_of(to.tests);
      if (!grows) continue;
      add_tests_of(from, kRecordFollows, to);
      scopes_[index].is_followed = true;
      pending.emplace(scopes_[index].id, index);
    }
  }
}

void TestAttribution::add_tests_of(const Scope& scope, char kind, Of& to) const {
  // To find test files or test functions is no test's work, but a hook that runs meanwhile is.
  // Its looks cannot be told from the runner's.
  if (scope.id == kScopeOfFolders)
    to.all_tests = to.all_tests ||
                   !(kind == kRecordListed || (kind == kRecordLook && !hooked_) ||
                     kind == kRecordReflected || kind == kRecordExamined || kind == kRecordFollows);
  if (scope.is_followed) {
    to.all_tests = to.all_tests || scope.followers.all_tests;
    to.tests |= scope.followers.tests;
  }
  if (scope.test) to.tests.set(*scope.test);
}

TestAttribution::Of TestAttribution::of(size_t record) const {
  const auto& [kind, first, text, users] = records_.at(record);
  Of attribution{.tests = {}, .all_tests = users.empty()};
  // A runner looks at every Python file, but only these two change how it treats the others.
  const bool candidate = kind == kRecordModuleSought && text.ends_with(".py") &&
                         !text.ends_with("/__init__.py") && !text.ends_with("/conftest.py");
  const bool by_statement = is_of_code_or_names(kind);
  // From the last, so that the set grows once.
  for (auto user = users.rbegin(); user != users.rend(); ++user) {
    if (!by_statement || scopes_[*user].file.empty())
      add_tests_of(scopes_[*user], candidate ? char{kRecordLook} : kind, attribution);
  }
  return attribution;
}

bool TestAttribution::is_of_search(size_t record) const {
  const auto& [kind, first, text, users] = records_.at(record);
  return kind == kRecordLook && !hooked_ && users.size() == 1 &&
         scopes_[users.front()].id == kScopeOfFolders;
}

std::vector<Bitmap> TestAttribution::ties() const {
  std::vector<Bitmap> groups;
  const auto add = [&](const Scope& state, std::span<const uint32_t> others) {
    Bitmap group = state.followers.tests;
    if (state.test) group.set(*state.test);
    for (const uint32_t other : others) {
      if (const auto test = scopes_[other].test) group.set(*test);
    }
    if (group.count() > 1) groups.push_back(std::move(group));
  };
  for (const Scope& each : scopes_) {
    if (each.test && (each.leaves_state || handing_on_.contains(*each.test))) add(each, {});
  }
  for (const Record& record : records_) {
    if (record.kind == kRecordNeeded)
      add(scopes_[indexes_.at(number_in(record.text))], record.users);
  }
  return groups;
}

std::vector<TestAttribution::Inheritance> TestAttribution::inherited(size_t record) const {
  constexpr size_t kMostNamed = 6;
  const auto users = records_.at(record).users;
  const auto is_shared = [&](uint32_t user) {
    return scopes_[user].is_followed && !scopes_[user].about.empty();
  };
  std::vector<Inheritance> found;
  if (!any(users, is_shared)) return found;
  Bitmap explained;
  for (const uint32_t user : users) {
    const Scope& each = scopes_[user];
    // A test's processes are its own work.
    const auto starter = each.id % 2 == 0 ? indexes_.end() : indexes_.find(each.id - 1);
    const auto& test = starter != indexes_.end() ? scopes_[starter->second].test : each.test;
    if (test) explained.set(*test);
  }
  for (const uint32_t user : users) {
    const Scope& each = scopes_[user];
    const Bitmap& tests = each.followers.all_tests ? all_ : each.followers.tests;
    if (!is_shared(user) || tests.subset_of(explained)) continue;
    auto same = std::ranges::find(found, each.about, &Inheritance::from);
    if (same == found.end() && found.size() > kMostNamed) same = found.end() - 1;
    if (same == found.end())
      same = found.insert(same, {found.size() < kMostNamed ? each.about : "other shared work", {}});
    same->tests |= tests - explained;
    explained |= tests;
  }
  return found;
}

std::vector<TestAttribution::Statement> TestAttribution::statements_of(size_t record) const {
  std::vector<Statement> statements;
  if (!is_of_code_or_names(records_.at(record).kind)) return statements;
  for (const uint32_t user : records_[record].users) {
    const Scope& line = scopes_[user];
    if (!line.file.empty())
      statements.push_back(
          {line.file, static_cast<int>(line.id % kScopesOfImport / 2), &line.followers});
  }
  return statements;
}

}  // namespace whittle::collect
