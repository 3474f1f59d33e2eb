#include "setup/init.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/console.h"
#include "base/path.h"
#include "base/shell_words.h"
#include "base/unicode.h"
#include "ci/platform.h"
#include "git/checkout.h"
#include "setup/new_files.h"
#include "setup/workflows.h"

namespace whittle::setup {
namespace {

// A first guess at the steps: one for each folder of Python tests, or else for each such file.
ci::Commands guess_steps(const Listing& files) {
  std::map<std::string, Strings> suites;
  for (const auto& [path, kind] : files) {
    if (!path.starts_with('.') && name_of(path).starts_with("test_") && path.ends_with(".py"))
      suites[std::string(parent_of(path))].push_back(path);
  }
  ci::Commands steps;
  std::set<std::string> keys;
  const auto add_pytest = [&](const std::string& name, const std::string& arguments) {
    std::string key = slug(name).substr(0, 60);
    while (key.empty() || !keys.insert(key).second) key += "t";
    steps.emplace_back(key, "python3 -m pytest " + arguments);
  };
  for (const auto& [folder, tests] : suites) {
    if (suites.size() == 1 && tests.size() <= 30) {
      for (const std::string& test : tests)
        add_pytest(test.substr(0, test.size() - 3), shell_quoted(test));
    } else {
      add_pytest(folder, (folder.empty() ? "" : shell_quoted(folder) + "/") + "test_*.py");
    }
  }
  if (files.contains("CMakeLists.txt"))
    steps.emplace_back("ctest", "cmake -B build && cmake --build build && ctest --test-dir build");
  if (steps.empty())
    steps.emplace_back("test", files.contains("Makefile")
                                   ? "make test"
                                   : "echo 'Put the test command here'; exit 1");
  return steps;
}

// The one whose folder the project has, or else the last.
std::string_view likely_platform(const Tree& disk) {
  std::string_view name;
  for (const ci::Platform* platform : ci::platforms()) {
    if (platform->setup.folder.empty()) continue;
    name = platform->name;
    if (disk.exists(platform->setup.folder)) break;
  }
  return name;
}

std::string next_steps(const ci::Platform* platform, const Tree& disk, bool guessed,
                       bool has_pack) {
  Strings steps;
  if (const Strings own = guessed && platform == nullptr ? adoptable(disk) : Strings();
      !own.empty()) {
    steps.push_back("To keep your own workflows, skip the rest and run: whittle init --workflow " +
                    printable(join(own, " --workflow ")));
  }
  if (guessed)
    steps.push_back(
        fmt::format("Edit {}: it is a guess. Give each step its command, and `if_changed` if it "
                    "has path rules today.",
                    kStepsFile));
  steps.emplace_back("See what past commits would have run: whittle replay");
  steps.emplace_back("Commit these files, and look for dead patterns: whittle check");
  if (has_pack) {
    steps.emplace_back(
        "Have your generator's step upload with: whittle-buildkite upload --shadow --apply-to "
        "FILE");
  } else if (platform == nullptr) {
    steps.push_back("Add the CI's files: whittle init --platform " +
                    std::string(likely_platform(disk)));
  } else {
    steps.emplace_back(
        "Unless whittle is on the agents' PATH, say where to get it in .whittle/install.env");
    steps.emplace_back(platform->setup.last_step);
  }
  std::string out = "\nNext:\n";
  for (size_t i = 0; i < steps.size(); ++i) out += fmt::format("  {}. {}\n", i + 1, steps[i]);
  return out;
}

}  // namespace

int init(const InitOptions& options) {
  const git::Checkout checkout(options.repo);
  if (!checkout.repository || checkout.root.empty())
    throw InputError("init needs a git work tree" +
                     (checkout.problem.empty() ? "" : ": " + checkout.problem));
  const DiskTree disk(checkout.root);
  const Listing files = checkout.head().empty()
                            ? disk.files("")
                            : checkout.repository->tree(checkout.head())->files("");
  if (!options.workflows.empty()) return adopt_workflows(options, checkout, files);
  const config::Config found =
      config::load(config::read_file(disk, std::string(config::kConfigFile)), {}, disk);
  const bool guessed = found.pipelines.empty() && !disk.exists(kStepsFile);
  const bool has_pack = has(found.pipelines, found.dialect.file);

  for (const ci::Platform* format : ci::platforms()) {
    if (!guessed || format->first_steps == nullptr) continue;
    write_new(checkout.root, kStepsFile, format->first_steps(guess_steps(files)));
    break;
  }
  write_new(checkout.root, std::string(config::kConfigFile),
            std::string(kSchemaLine) +
                config_text({found.pipelines.empty() ? kStepsFile : found.pipelines.front()}, files,
                            has_pack));
  const ci::Platform* platform = ci::platform_named(options.platform);
  write_templates(checkout.root, platform, true);
  warn_of_ignored(checkout);
  print(next_steps(platform, disk, guessed, has_pack));
  return 0;
}

}  // namespace whittle::setup
