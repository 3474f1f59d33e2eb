#include "git/lines.h"

#include "git/handle.h"

namespace whittle::git {

std::vector<Hunk> changed_lines(std::string_view before, std::string_view after) {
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

}  // namespace whittle::git
