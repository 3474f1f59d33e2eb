#include <array>

#include "ci/buildkite/platform.h"
#include "ci/github/platform.h"
#include "ci/platform.h"
#include "ci/vllm/platform.h"

namespace whittle::ci {

std::span<const Platform* const> platforms() {
  // Buildkite claims every document, so a format with marks of its own stands before it.
  static constexpr std::array kAll{&vllm::kPlatform, &github::kPlatform, &buildkite::kPlatform};
  return kAll;
}

const Platform* platform_named(std::string_view name) {
  for (const Platform* platform : platforms()) {
    if (platform->name == name) return platform;
  }
  return nullptr;
}

Build current_build(const git::Repository* repository, Warnings& warnings) {
  for (const Platform* platform : platforms()) {
    if (platform->build == nullptr) continue;
    if (auto build = platform->build(repository, warnings)) return std::move(*build);
  }
  return {};
}

}  // namespace whittle::ci
