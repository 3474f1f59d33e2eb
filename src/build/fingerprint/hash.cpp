#include "build/fingerprint/hash.h"

#include <algorithm>

#include "evidence/kernel_name.h"

namespace whittle::fingerprint {

Spelling::Spelling(Strings folders) : folders_(std::move(folders)) {
  std::stable_sort(folders_.begin(), folders_.end(),
                   [](auto& a, auto& b) { return a.size() > b.size(); });
}

uint64_t Spelling::text(std::string_view bytes) const {
  std::string plain;
  for (size_t i = 0; i < folders_.size(); ++i) {
    if (memmem(bytes.data(), bytes.size(), folders_[i].data(), folders_[i].size()) == nullptr)
      continue;
    bytes = plain = replace_all(bytes, folders_[i], std::string("\1") + static_cast<char>('0' + i));
  }
  return hash_of(bytes);
}

uint64_t Spelling::name(std::string_view symbol) const {
  return symbol.starts_with("_Z") || symbol.starts_with("__nv_static_")
             ? hash_of(evidence::normal_kernel_name(symbol))
             : text(symbol);
}

}  // namespace whittle::fingerprint
