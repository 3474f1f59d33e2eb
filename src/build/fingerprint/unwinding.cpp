#include "build/fingerprint/unwinding.h"

#include <set>

#include "base/bytes.h"
#include "build/fingerprint/hash.h"

namespace whittle::fingerprint {
namespace {

constexpr uint64_t kOmitted = 0xFF;
constexpr uint64_t kRelative = 0x1B;  // four bytes, from their own place
constexpr uint64_t kIndirect = 0x80;

class Cursor : public ByteReader {
 public:
  Cursor(std::string_view bytes, uint64_t address)
      : ByteReader(bytes), end_(address + bytes.size()) {}

  uint64_t address() const { return end_ - rest().size(); }

  uint64_t pointer() {
    const uint64_t place = address();
    const auto offset = static_cast<int32_t>(fixed(4));
    return offset == 0 ? 0 : place + offset;
  }

  int64_t signed_number() {
    const size_t before = rest().size();
    const uint64_t value = number();
    const size_t bits = 7 * (before - rest().size());
    return static_cast<int64_t>(
        bits < 64 && (value >> (bits - 1)) != 0 ? value | ~uint64_t{0} << bits : value);
  }

  void expect_relative() {
    if ((fixed(1) & ~kIndirect) != kRelative)
      throw Error("its unwinding tables have an unknown form");
  }

 private:
  uint64_t end_;
};

// True if the frames that use this common entry have a table of handlers.
bool has_handlers(Cursor in) {
  in.take(1);
  const std::string_view letters = in.take(in.rest().find('\0') + 1);
  for (int i = 0; i < 4; ++i) in.number();
  for (const char letter : letters) {
    if (letter == 'P' || letter == 'L' || letter == 'R') in.expect_relative();
    if (letter == 'P') in.pointer();
  }
  return contains(letters, "L");
}

// The first action of each call site, counted from 1.
std::set<uint64_t> actions_of(std::string_view sites, uint64_t encoding) {
  constexpr uint64_t kNumbers = 1;
  constexpr uint64_t kWords = 3;
  if (encoding != kNumbers && encoding != kWords)
    throw Error("its call sites have an unknown form");
  std::set<uint64_t> actions;
  for (ByteReader in(sites); !in.done();) {
    for (int i = 0; i < 3; ++i) encoding == kWords ? in.fixed(4) : in.number();
    actions.insert(in.number());
  }
  actions.erase(0);
  return actions;
}

// The types lie last, in reverse. Only the actions say how many there are.
void read_handlers(const LinkedBinary& image, uint64_t start, Unwinding& out) {
  const auto at = [&](uint64_t address) { return Cursor(image.bytes_from(address), address); };
  Cursor in = at(start);
  if (in.fixed(1) != kOmitted) throw Error("its handlers lie outside their functions");
  const bool typed = static_cast<uint8_t>(in.rest().empty() ? 0 : in.rest()[0]) != kOmitted;
  typed ? in.expect_relative() : void(in.take(1));
  const uint64_t distance = typed ? in.number() : 0;
  const uint64_t end = in.address() + distance;
  const uint64_t encoding = in.fixed(1);
  const std::string_view sites = in.take(in.number());
  out.hash = hash_of(sites, out.hash);
  if (!typed) return;
  const auto add_type = [&](uint64_t number) {
    out.slots.push_back(at(end - 4 * number).pointer());
  };
  for (std::set<uint64_t> pending = actions_of(sites, encoding), seen; !pending.empty();) {
    const uint64_t offset = pending.extract(pending.begin()).value();
    if (!seen.insert(offset).second) continue;
    Cursor action = at(in.address() + offset - 1);
    const int64_t filter = action.signed_number();
    const uint64_t link = action.address();
    const int64_t next = action.signed_number();
    out.hash = combine(combine(out.hash, filter), next);
    if (next != 0) pending.insert(link + next - in.address() + 1);
    if (filter > 0) add_type(filter);
    // A list of the types that may be thrown.
    Cursor allowed = at(end - filter - 1);
    for (uint64_t type = 0; filter < 0 && (type = allowed.number()) != 0;) add_type(type);
  }
}

}  // namespace

std::vector<Unwinding> unwinding_of(const LinkedBinary& image) {
  const ElfFile::Section* section = image.section_named(".eh_frame");
  std::vector<Unwinding> all;
  std::map<uint64_t, bool> common;  // by address: has_handlers()
  for (Cursor table(section != nullptr ? section->bytes : "",
                    section != nullptr ? section->address : 0);
       table.rest().size() >= 4;) {
    const uint64_t start = table.address();
    Cursor in(table.take(table.fixed(4)), start + 4);
    if (in.done()) continue;
    const uint64_t back = in.fixed(4);
    if (back == 0) {
      common[start] = has_handlers(in);
      continue;
    }
    Unwinding& out = all.emplace_back(Unwinding{in.pointer()});
    in.take(4);
    const uint64_t size = in.number();
    const uint64_t place = in.address();
    Cursor extra(in.take(size), place);
    out.hash = hash_of(in.rest().substr(0, in.rest().find_last_not_of('\0') + 1));
    if (const uint64_t handlers = common[start + 4 - back] ? extra.pointer() : 0; handlers != 0)
      read_handlers(image, handlers, out);
  }
  return all;
}

}  // namespace whittle::fingerprint
