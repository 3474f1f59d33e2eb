#pragma once

#include <string_view>

namespace whittle::source {

enum class Language { Other, Cpp, Python, OtherCompiled };  // Cpp includes C, CUDA and HIP

Language language_of(std::string_view path);

inline bool is_compiled(Language language) {
  return language == Language::Cpp || language == Language::OtherCompiled;
}

}  // namespace whittle::source
