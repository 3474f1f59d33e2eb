#include "source/language.h"

#include "base/path.h"
#include "base/text.h"

namespace whittle::source {

Language language_of(std::string_view path) {
  const std::string extension = lower(extension_of(path)) + " ";
  if (extension.size() == 1) return Language::Other;
  if (extension == ".py ") return Language::Python;
  if (contains(
          ".c .cc .cpp .cxx .c++ .h .hh .hpp .hxx .h++ .inc .inl .ipp .tpp .tcc .cu .cuh .hip ",
          extension)) {
    return Language::Cpp;
  }
  if (contains(".rs .go .s .asm .f .f90 .m .mm .cl .metal .ptx .pyx .pxd .java .kt .scala .cs "
               ".swift .zig "
               ".cppm .ixx .proto .comp .glsl .hlsl .wgsl ",
               extension)) {
    return Language::OtherCompiled;
  }
  return Language::Other;
}

}  // namespace whittle::source
