// What a platform is given to read a pipeline with.
#pragma once

#include <functional>
#include <optional>

#include "base/error.h"
#include "base/yaml/parse.h"
#include "config/config.h"
#include "pipeline/pipeline.h"

namespace whittle::ci {

struct Source {
  std::string name;                 // its path in the repository, if it has one
  std::optional<std::string> text;  // if not given, it is read from the tree
};

using Documents = std::vector<std::pair<std::string, yaml::Node>>;  // each with its file's name

struct ReadContext {
  const config::Config& config;
  const Tree& tree;
  Warnings& warnings;
  // Parses the files below `folder` whose names end in `suffix`, as a part of the pipeline.
  std::function<Documents(const std::string& folder, std::string_view suffix, yaml::RepeatedKeys)>
      parse_folder;
  // The same for one file. Absent if there is none.
  std::function<yaml::Node(const std::string& path)> parse_file;
  // Makes all that is below `folder` a part of the pipeline, and returns a digest of it.
  std::function<uint64_t(const std::string& folder)> digest_folder;
};

}  // namespace whittle::ci
