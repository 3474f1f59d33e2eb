#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/bitmap.h"
#include "evidence/table.h"

namespace whittle::evidence {

// What a recording can say of a subject. The numbers are stored, so they never change.
enum class Fact : uint8_t {
  Launched = 1,       // a kernel's normalised symbol
  Loaded = 2,         // a binary's file name
  Read = 3,           // a file, as data
  Imported = 4,       // a Python module's file; or its folder, with a trailing slash
  Sought = 5,         // a path that was looked for
  Listed = 6,         // a folder
  EnteredPython = 7,  // a module's file, with a function's qualified name
  EnteredHost = 8,    // a binary's file name, with a function's symbol, or "?" if it has none
  Reflected = 9,      // a module's file, whose names were searched or looked up by a computed name
  Named = 10,         // name_digest() of a name in Python code that is in no file; or kAnyName
  Holds = 11,         // the dotted name of a Python module that loaded without failing
  Examined = 12,      // like EnteredPython, for a function whose signature or kind was asked for
  Traced = 13,        // the last name of a kernel whose symbol a profiler did not give
  Compiled = 14,      // a file that was read for nothing but the compiles that a map lists
  Opened = 15,        // a mapped binary's name, read as data; "" for some object or archive
  Moved = 16,         // the same, if it was only copied, packed, or linked as the map says
  History = 17,       // with no subject, what read git's history: "git log"
  Handled = 18,       // a module's file that was read only to pack it, or to report its coverage
};

// The step ran Python code from outside the repository that imports the repository's.
constexpr std::string_view kAnyName = "*";
std::string name_digest(std::string_view name);

// Which recordings saw each (fact, subject, name), in the form that can be added to.
class FactTable {
 public:
  Bitmap& at(Fact fact, std::string_view subject, std::string_view name = "");
  bool has(Fact fact, std::string_view subject, std::string_view name = "") const;
  std::vector<std::string> names(Fact fact, std::string_view subject) const;
  Table encode() const;

 private:
  std::unordered_map<std::string, std::map<std::string, Bitmap, std::less<>>> subjects_;
};

// The same table as stored. Look-ups throw Error if a shard proves malformed.
class StoredFacts {
 public:
  using Visitor =
      std::function<void(Fact, std::string_view subject, std::string_view name, const Bitmap&)>;
  using Named = std::pair<std::string_view, std::string_view>;  // with its bitmap's bytes

  StoredFacts() = default;
  explicit StoredFacts(StoredTable table) : table_(std::move(table)) {}

  Bitmap who(Fact fact, std::string_view subject, std::string_view name = "") const;
  std::vector<Named> names(Fact fact, std::string_view subject) const;
  void for_each(const Visitor& visit) const;

 private:
  StoredTable table_;
};

}  // namespace whittle::evidence
