#include "build/fingerprint/hash.h"

#include <algorithm>

#include "evidence/kernel_name.h"

namespace whittle::fingerprint {

namespace {

constexpr size_t kShortestId = 7;

// Also drops the count that `git describe` puts before it, as in v1.0-12-gabcdef0.
std::string without_commit(std::string_view text, std::string_view commit) {
  std::string out;
  for (size_t at = 0; (at = text.find(commit.substr(0, kShortestId))) != std::string_view::npos;) {
    const std::string_view before = text.substr(0, at);
    out += before.substr(0, before.ends_with("-g")
                                ? before.substr(0, at - 2).find_last_not_of("0123456789") + 1
                                : at);
    out += "\1c";
    text.remove_prefix(at);
    text = {std::mismatch(text.begin(), text.end(), commit.begin(), commit.end()).first,
            text.end()};
  }
  return out.append(text);
}

}  // namespace

Normalizer::Normalizer(Strings folders, std::string commit)
    : folders_(std::move(folders)), commit_(std::move(commit)) {
  std::stable_sort(folders_.begin(), folders_.end(),
                   [](auto& a, auto& b) { return a.size() > b.size(); });
}

uint64_t Normalizer::text(std::string_view bytes) const {
  std::string plain;
  for (size_t i = 0; i < folders_.size(); ++i) {
    if (memmem(bytes.data(), bytes.size(), folders_[i].data(), folders_[i].size()) == nullptr)
      continue;
    bytes = plain = replace_all(bytes, folders_[i], std::string("\1") + static_cast<char>('0' + i));
  }
  const bool names_commit =
      commit_.size() >= kShortestId &&
      memmem(bytes.data(), bytes.size(), commit_.data(), kShortestId) != nullptr;
  return names_commit ? hash_of(without_commit(bytes, commit_)) : hash_of(bytes);
}

uint64_t Normalizer::name(std::string_view symbol) const {
  return symbol.starts_with("_Z") || symbol.starts_with("__nv_static_")
             ? hash_of(evidence::normal_kernel_name(symbol))
             : text(symbol);
}

}  // namespace whittle::fingerprint
