#include "installers.h"

#include <filesystem>
#include <fstream>
#include <functional>
#include <string_view>

#include "local_package.h"

namespace whittle::recorder {
namespace {

namespace fs = std::filesystem;

using Packages = std::map<std::string, std::string>;
using Inside = std::set<std::string, std::less<>>;  // paths from an installer's folder

void for_each_in(const std::string& folder, std::string_view suffix,
                 const std::function<void(const fs::path&)>& visit) {
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
       at.increment(error)) {
    if (at->path().native().ends_with(suffix)) visit(at->path());
  }
}

// Each NAME-VERSION.dist-info has a RECORD, whose lines start with a path and a comma.
void add_wheels(const std::string& site, const Inside& wanted, Packages& packages) {
  for_each_in(site, ".dist-info", [&](const fs::path& info) {
    const int folder = open(info.c_str(), O_PATH | O_CLOEXEC);
    const bool local = whittle_is_local_package(folder) != 0;
    close(folder);
    if (local) return;
    const std::string name = info.filename();
    std::ifstream record(info / "RECORD");
    for (std::string line; std::getline(record, line);) {
      const auto found = wanted.find(std::string_view(line).substr(0, line.find(',')));
      if (found != wanted.end()) packages[site + *found] = name.substr(0, name.find('-'));
    }
  });
}

// Each conda-meta/NAME-VERSION-BUILD.json has the package's paths among its strings.
void add_conda(const std::string& prefix, const Inside& wanted, Packages& packages) {
  for_each_in(prefix + "conda-meta", ".json", [&](const fs::path& list) {
    const std::string name = list.filename();
    std::ifstream file(list);
    for (std::string text; std::getline(file, text, '"');) {
      if (wanted.contains(text))
        packages[prefix + text] = name.substr(0, name.rfind('-', name.rfind('-') - 1));
    }
  });
}

}  // namespace

Packages packages_of(const std::set<std::string>& binaries) {
  constexpr std::string_view kSite = "-packages/";
  Packages packages;
  std::map<std::string, Inside> sites;
  for (const std::string& path : binaries) {
    if (const size_t at = path.rfind(kSite); at != std::string::npos)
      sites[path.substr(0, at + kSite.size())].insert(path.substr(at + kSite.size()));
  }
  for (const auto& [site, wanted] : sites) add_wheels(site, wanted, packages);
  std::map<std::string, Inside> folders;
  for (const std::string& path : binaries) {
    for (size_t at = 0;
         !packages.contains(path) && (at = path.find('/', at)) != std::string::npos;) {
      ++at;
      folders[path.substr(0, at)].insert(path.substr(at));
    }
  }
  for (const auto& [folder, wanted] : folders) add_conda(folder, wanted, packages);
  return packages;
}

}  // namespace whittle::recorder
