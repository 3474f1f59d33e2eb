#include "build/fingerprint/x86.h"

#include <cstring>

namespace whittle::fingerprint {
namespace {

using Kind = Instruction::Kind;

// What follows each opcode. m: ModRM. b, w, e: an immediate of 1, 2 or 3 bytes; z: of the operand's
// size up to 4, and v: up to 8. B, Z: ModRM and then b or z; t, T: the same for `test`, else m.
// j, J: a relative target of 1 or 4 bytes. a: an address. p: a prefix. x: unknown.
constexpr std::string_view kOneByte =
    "mmmmbzxxmmmmbzx."
    "mmmmbzxxmmmmbzxx"
    "mmmmbzpxmmmmbzpx"
    "mmmmbzpxmmmmbzpx"
    "pppppppppppppppp"
    "................"
    "xx.mppppzZbB...."
    "jjjjjjjjjjjjjjjj"
    "BZxBmmmmmmmmmmmm"
    "..........x....."
    "aaaa....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw...BZe.w..bx."
    "mmmmxxx.mmmmmmmm"
    "jjjjbbbbJJxj...."
    "p.pp..tT......mm";
constexpr std::string_view kTwoByte =
    "mmmmx.....x.xm.B"
    "mmmmmmmmmmmmmmmm"
    "mmmmxxxxmmmmmmmm"
    "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmmmmmmm"
    "JJJJJJJJJJJJJJJJ"
    "mmmmmmmmmmmmmmmm"
    "...mBmxx...mBmmm"
    "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm";

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : bytes_(bytes) {}

  std::optional<Instruction> run() {
    constexpr size_t kLongest = 15;
    read_opcode();
    const char form = map_ == 0   ? kOneByte[opcode_]
                      : map_ == 1 ? kTwoByte[opcode_]
                      : map_ == 3 ? 'B'
                                  : 'm';
    if (form == 'x' || map_ == 4 || map_ > 6) return std::nullopt;
    const unsigned selector = std::strchr("mBZtT", form) != nullptr ? read_operand() : 0;
    if (map_ == 0 && opcode_ == 0x8F && selector != 0) return std::nullopt;  // AMD's XOP
    if (map_ == 0) {
      out_.calls = opcode_ == 0xE8 || (opcode_ == 0xFF && selector == 2);
      out_.leaves =
          opcode_ == 0xC2 || opcode_ == 0xC3 || (opcode_ == 0xFF && selector >= 2 && selector <= 5);
    }
    const size_t immediate = immediate_size(form, selector);
    if (form == 'j' || form == 'J' || (form == 'v' && immediate == 4)) {
      const bool jumps = map_ == 0 && (opcode_ == 0xE9 || opcode_ == 0xEB);
      hold(form == 'v'  ? Kind::Constant
           : out_.calls ? Kind::Call
           : jumps      ? Kind::Jump
                        : Kind::Branch,
           immediate);
    }
    at_ += immediate;
    if (at_ > bytes_.size() || at_ > kLongest) return std::nullopt;
    out_.size = static_cast<uint8_t>(at_);
    if (out_.field_size == 4) std::memcpy(&out_.offset, bytes_.data() + out_.field, 4);
    if (out_.field_size == 1)
      out_.offset = static_cast<int>(static_cast<uint8_t>(bytes_[out_.field]) ^ 0x80U) - 0x80;
    return out_;
  }

 private:
  unsigned next() { return at_++ < bytes_.size() ? static_cast<uint8_t>(bytes_[at_ - 1]) : 0; }

  void hold(Kind kind, size_t size) {
    out_.kind = kind;
    out_.field = static_cast<uint8_t>(at_);
    out_.field_size = static_cast<uint8_t>(size);
  }

  void read_opcode() {
    for (opcode_ = next(); kOneByte[opcode_] == 'p'; opcode_ = next()) {
      wide_ = (opcode_ & 0xF8U) == 0x48;
      narrow_ = narrow_ || opcode_ == 0x66;
      scalar_ = scalar_ || opcode_ == 0xF2 || opcode_ == 0xF3;
    }
    if (opcode_ == 0x0F) {
      opcode_ = next();
      map_ = opcode_ == 0x38 ? 2 : opcode_ == 0x3A ? 3 : 1;
      if (map_ > 1) opcode_ = next();
    } else if (opcode_ == 0xC4 || opcode_ == 0xC5 || opcode_ == 0x62) {
      const bool evex = opcode_ == 0x62;
      map_ = opcode_ == 0xC5 ? 1 : next() & (evex ? 7U : 31U);
      const unsigned second = next();
      const unsigned third = evex ? next() : 0;
      scalar_ = (second & 2U) != 0 || (third & 0x10U) != 0;
      vector_ = 16U << (evex ? third >> 5U & 3U : second >> 2U & 1U);
      opcode_ = next();
      if (map_ == 0) map_ = 4;
    }
  }

  // Too wide only costs precision, and a scalar's neighbours change often.
  unsigned access_width() const {
    const unsigned op = opcode_;
    if (map_ == 0) return 0;
    if (map_ == 1 && (op == 0x6F || op == 0x70)) return vector_;
    const bool one_element =
        map_ == 1
            ? op == 0x2E || op == 0x2F || op == 0x6E || op == 0x12 || op == 0x16
            : map_ == 2 && (op == 0x18 || op == 0x19 || op == 0x58 || op == 0x59 || op == 0x78 ||
                            op == 0x79 || (op >= 0x99 && op <= 0xBF && (op & 9U) == 9));
    return scalar_ || one_element ? 0 : vector_;
  }

  // Returns the field that extends the opcode.
  unsigned read_operand() {
    const unsigned modrm = next();
    const unsigned mode = modrm >> 6U;
    const bool indexed = mode != 3 && (modrm & 7U) == 4;
    const unsigned base = (indexed ? next() : modrm) & 7U;
    if (mode == 0 && base == 5 && !indexed) {
      hold(map_ == 0 && opcode_ == 0x8D ? Kind::Address : Kind::Access, 4);
      out_.width = static_cast<uint8_t>(access_width());
    }
    at_ += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    return modrm >> 3U & 7U;
  }

  size_t immediate_size(char form, unsigned selector) const {
    const size_t operand = narrow_ && !wide_ ? 2 : 4;
    switch (form) {
      case 'b':
      case 'B':
      case 'j':
        return 1;
      case 'w':
        return 2;
      case 'e':
        return 3;
      case 'J':
        return 4;
      case 'a':
        return 8;
      case 'z':
      case 'Z':
        return operand;
      case 'v':
        return wide_ ? 8 : operand;
      case 't':
      case 'T':
        return selector > 1 ? 0 : form == 't' ? 1 : operand;
      default:
        return 0;
    }
  }

  std::string_view bytes_;
  size_t at_ = 0;
  unsigned map_ = 0;
  unsigned opcode_ = 0;
  unsigned vector_ = 16;
  bool wide_ = false;
  bool narrow_ = false;
  bool scalar_ = false;
  Instruction out_;
};

}  // namespace

std::optional<Instruction> decode(std::string_view bytes) { return Decoder(bytes).run(); }

}  // namespace whittle::fingerprint
