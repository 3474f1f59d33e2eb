#include "lang/cpp/attributes.h"

#include <utility>

#include "base/text.h"

namespace whittle::lang::cpp {
namespace {

bool is_local(std::string_view name) {
  if (name.size() > 4 && name.starts_with("__") && name.ends_with("__"))
    name = name.substr(2, name.size() - 4);
  return name.starts_with("no_sanitize") || name.starts_with("amdgpu_") ||
         is_one_of(name,
                   "clang gnu msvc "  // their namespaces
                   "abi_tag access address_space aligned alloc_align alloc_size always_inline "
                   "artificial assume assume_aligned cleanup cold const constant deprecated device "
                   "ext_vector_type fallthrough flatten format format_arg global gnu_inline host "
                   "hot launch_bounds leaf lifetimebound likely malloc may_alias maybe_unused mode "
                   "musttail no_unique_address noclone nodiscard noinline noipa nonnull noreturn "
                   "nothrow optimize packed pure returns_nonnull sentinel shared target unlikely "
                   "unused vector_size visibility warn_unused_result weak");
}

}  // namespace

bool AttributeFinder::is_odd(const Token& token) {
  const std::string_view previous = std::exchange(previous_, token.text);
  if (depth_ == 0) {
    if (token.is("(") && (previous == "__attribute__" || previous == "__attribute")) depth_ = 1;
    if (token.is("[") && previous == "[") depth_ = 2;
    return false;
  }
  if (token.is("(") || token.is("[")) ++depth_;
  if (token.is(")") || token.is("]")) --depth_;
  return depth_ <= 2 && token.is_word() && !is_local(token.text);
}

}  // namespace whittle::lang::cpp
