// libFuzzer's entry. WHITTLE_FUZZ_TARGET names the parser.
#include <cstdint>

#include "base/files.h"
#include "fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace whittle;
  static const auto target = test::fuzz_targets().at(environment("WHITTLE_FUZZ_TARGET"));
  test::fuzz(target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
