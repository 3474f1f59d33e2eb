#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/yaml/parse.h"
#include "config/config.h"
#include "pipeline/pipeline.h"

namespace whittle::pipeline {

struct Source {
  std::string name;                 // its path in the repository, if it has one
  std::optional<std::string> text;  // if not given, it is read from the tree
};

// Reads pipelines. A file with the same text in two revisions is parsed once.
class Loader {
 public:
  // Joins the sources in order. Throws InputError.
  Pipeline load(const config::Config& config, const std::vector<Source>& sources, const Tree& tree,
                Warnings& warnings);

  // True if `path` is, or would be, one of the files of a pipeline that was loaded.
  bool reads(std::string_view path) const;

  // Drops the parsed files that the last load did not use.
  void forget_unused();

 private:
  using Documents = std::vector<std::pair<std::string, yaml::Node>>;  // each with its file's name
  Documents parse(const std::vector<Source>& sources, const Tree& tree, bool job_files,
                  Pipeline& pipeline);

  yaml::Allowance allowance_;
  std::map<std::pair<std::string, std::string>, std::vector<yaml::Node>> parsed_;
  std::set<const void*> used_;  // entries of `parsed_`
  std::set<std::string, std::less<>> files_;
  Strings job_folders_;
};

}  // namespace whittle::pipeline
