// Just enough of x86-64 to find where instructions end, and which addresses they hold.
//
// 48 8d 05 10 00 00 00 is `lea rax, [rip + 16]`: an Address of size 7, whose field of 4 bytes
// starts at 3 and holds the offset 16.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace whittle::fingerprint {

struct Instruction {
  enum class Kind : uint8_t {
    Plain,
    Call,  // these three go to `offset`
    Jump,
    Branch,
    Access,    // it reads or writes at `offset`
    Address,   // it takes the address `offset`
    Constant,  // it puts the 32 bits at `field` into a register
  };

  Kind kind = Kind::Plain;
  bool leaves = false;  // it may go elsewhere than on, by an address that it does not hold
  bool calls = false;
  uint8_t size = 0;
  uint8_t field = 0;  // where `offset` lies in it
  uint8_t field_size = 0;
  uint8_t width = 0;   // of an access, if it takes a whole vector
  int32_t offset = 0;  // from its end
};

// None if the bytes start with no instruction that is known.
std::optional<Instruction> decode(std::string_view bytes);

}  // namespace whittle::fingerprint
