#include "source/outline.h"

#include "base/error.h"

namespace whittle::source {

Outline outline_of(Language language, std::string text) {
  constexpr size_t kLargestFile = size_t{8} << 20U;
  Outline outline;
  outline.text = std::make_shared<const std::string>(std::move(text));
  try {
    if (outline.text->size() > kLargestFile) throw Error("it is larger than 8 MiB");
    if (language == Language::OtherCompiled) throw Error("whittle cannot outline its language");
    // A compiler can include a file of any name.
    (language == Language::Python ? outline_python : outline_cpp)(outline);
  } catch (const Error& error) {
    outline.failure = error.what();
  }
  return outline;
}

}  // namespace whittle::source
