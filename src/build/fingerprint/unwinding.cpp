#include "build/fingerprint/unwinding.h"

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

// The types lie last, in reverse, and their number is not given.
void read_handlers(const LinkedBinary& image, uint64_t start, Unwinding& out) {
  const std::string_view bytes = image.bytes_from(start);
  Cursor in(bytes, start);
  if (in.fixed(1) != kOmitted) throw Error("its handlers lie outside their functions");
  const bool typed = static_cast<uint8_t>(in.rest().empty() ? 0 : in.rest()[0]) != kOmitted;
  typed ? in.expect_relative() : void(in.take(1));
  const uint64_t distance = typed ? in.number() : 0;
  uint64_t end = in.address() + distance;
  in.take(1);
  out.hash = hash_of(in.take(in.number()), out.hash);
  if (!typed) return;
  for (; end >= in.address() + 4; end -= 4) {
    const uint64_t slot = Cursor(image.bytes_from(end - 4), end - 4).pointer();
    if (slot != 0 && !image.pointers.contains(slot)) break;
    out.slots.push_back(slot);
  }
  const std::string_view actions = in.take(end - std::min(end, in.address()));
  out.hash = hash_of(actions.substr(0, actions.find_last_not_of('\0') + 1), out.hash);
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
