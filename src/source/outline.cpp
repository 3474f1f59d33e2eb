#include "source/outline.h"

#include "base/budget.h"
#include "base/error.h"
#include "base/text.h"

namespace whittle::source {

void check_size(size_t tokens) {
  if (tokens > limits::kSourceTokens)
    throw Error(beyond("the number of its tokens", limits::kSourceTokens));
}

Outline outline_of(Language language, std::string text) {
  Outline outline;
  outline.text = std::make_shared<const std::string>(std::move(text));
  try {
    const Budget budget(limits::kWork / 16);
    if (language == Language::OtherCompiled) throw Error("whittle cannot outline its language");
    // A compiler can include a file of any name.
    (language == Language::Python ? outline_python : outline_cpp)(outline);
  } catch (const Error& error) {
    outline.failure = error.what();
  }
  return outline;
}

}  // namespace whittle::source
