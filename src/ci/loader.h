#pragma once

#include <map>
#include <set>

#include "ci/read_context.h"

namespace whittle::ci {

// Hands a pipeline's files to the platform that they are written for. A file with the same text in
// two revisions is parsed once.
class Loader {
 public:
  // Joins the sources in order. Throws InputError.
  pipeline::Pipeline load(const config::Config& config, const std::vector<Source>& sources,
                          const Tree& tree, Warnings& warnings);

  // True if `path` is, or would be, one of the files of a pipeline that was loaded.
  bool reads(std::string_view path) const;

  // Drops the parsed files that the last load did not use.
  void forget_unused();

 private:
  // An empty file gives no document.
  Documents parse(const std::vector<Source>& sources, const Tree& tree,
                  yaml::RepeatedKeys repeated);
  uint64_t take_folder(const Tree& tree, const std::string& folder);

  yaml::YamlSizeLimit allowance_;
  std::map<std::pair<std::string, std::string>, std::vector<yaml::Node>> parsed_;
  std::set<const void*> used_;                             // entries of `parsed_`
  std::set<std::string, std::less<>> last_files_;          // of the last load
  std::set<std::string, std::less<>> files_;               // of every load
  std::set<std::pair<std::string, std::string>> folders_;  // each with its files' suffix
};

}  // namespace whittle::ci
