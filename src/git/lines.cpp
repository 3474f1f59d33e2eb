#include "git/lines.h"

#include <algorithm>

#include "base/budget.h"
#include "git/handle.h"

namespace whittle::git {

std::vector<Hunk> changed_lines(std::string_view before, std::string_view after) {
  // Comparing takes more than linear time, and its result is only shown.
  constexpr std::ptrdiff_t kMostLines = 50'000;
  const auto old_lines = std::count(before.begin(), before.end(), '\n');
  const auto new_lines = std::count(after.begin(), after.end(), '\n');
  if (std::max(old_lines, new_lines) > kMostLines)
    return {{1, static_cast<int>(old_lines), 1, static_cast<int>(new_lines)}};
  Budget::spend(static_cast<uint64_t>(1000 * (old_lines + new_lines)));

  initialize();
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.context_lines = 0;
  options.flags = GIT_DIFF_FORCE_TEXT;
  const auto note = [](const git_diff_delta* /*delta*/, const git_diff_hunk* hunk, void* list) {
    static_cast<std::vector<Hunk>*>(list)->push_back(
        {hunk->old_start, hunk->old_lines, hunk->new_start, hunk->new_lines});
    return 0;
  };
  std::vector<Hunk> hunks;
  check(git_diff_buffers(before.data(), before.size(), nullptr, after.data(), after.size(), nullptr,
                         &options, nullptr, nullptr, note, nullptr, &hunks));
  return hunks;
}

std::string patch(const std::string& path, std::string_view before, std::string_view after) {
  initialize();
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.context_lines = 1;
  git_patch* made = nullptr;
  check(git_patch_from_buffers(&made, before.data(), before.size(), path.c_str(), after.data(),
                               after.size(), path.c_str(), &options));
  const std::unique_ptr<git_patch, void (*)(git_patch*)> owner(made, git_patch_free);
  git_buf buffer{};
  check(git_patch_to_buf(&buffer, made));
  std::string text(buffer.ptr, buffer.size);
  git_buf_dispose(&buffer);
  return text;
}

}  // namespace whittle::git
