// Links only if the static libraries are complete.
#include <fmt/core.h>
#include <git2.h>
#include <libelf.h>

int main(int argc, char** /*argv*/) {
  return git_libgit2_init() + static_cast<int>(fmt::format("{:>3}", argc).size()) +
         (elf_memory(nullptr, 0) == nullptr ? 0 : 1);
}
