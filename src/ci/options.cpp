#include "ci/options.h"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::ci {
namespace {

Strings read_names(const yaml::Node& node, std::string_view what, const Strings& known) {
  Strings names;
  for (const yaml::Node& item : node.as_scalars(what)) {
    if (!has(known, item.text())) {
      item.fail(fmt::format("unknown {} '{}'{}", what, item.text(), suggest(item.text(), known)));
    }
    if (!has(names, item.text())) names.push_back(item.text());
  }
  return names;
}

}  // namespace

pipeline::Options read_options(const yaml::Node& block, pipeline::Options inherited,
                               const config::Config& config) {
  if (!block.has_value()) return inherited;
  block.expect_keys("whittle",
                    {"watch", "always", "gate", "optional", "image", "targets", "requires", "level",
                     "batch", "record", "map", "tests", "split", "same_on_main"});
  pipeline::Options options = std::move(inherited);
  for (auto& pattern :
       config::read_patterns(block["watch"], "watch", PathPattern::glob_or_folder)) {
    options.watch.include.push_back(std::move(pattern));
  }
  if (block["always"].is_list()) {
    options.always_tests = block["always"].as_strings("always");
  } else {
    options.always =
        block["always"].as_bool("always, unless it is a list of tests,", options.always);
  }
  options.gate = block["gate"].as_bool("gate", options.gate);
  options.optional = block["optional"].as_bool("optional", options.optional);
  options.record = block["record"].as_bool("record", options.record);
  options.same_on_main = block["same_on_main"].as_bool("same_on_main", options.same_on_main);
  if (block["tests"].has_value()) options.tests = block["tests"].as_bool("tests", false);
  options.split = block["split"].as_bool("split", options.split);
  if (options.split && !options.tests) options.tests = true;
  options.level = block["level"].as_int("level", options.level, 1, pipeline::kHighestLevel);
  if (block["batch"].has_value()) options.batch = block["batch"].as_string("batch");
  if (!std::all_of(options.batch.begin(), options.batch.end(),
                   [](char c) { return is_word(c) || c == '-'; }))
    block["batch"].fail("a batch's name may hold only letters, digits, _ and -");
  options.map = block["map"].as_strings("map");

  Strings targets;
  Strings features;
  for (const config::Target& target : config.targets) {
    targets.push_back(target.name);
    features.insert(features.end(), target.features.begin(), target.features.end());
  }
  if (block["targets"].present()) options.targets = read_names(block["targets"], "target", targets);
  if (block["requires"].present())
    options.features = read_names(block["requires"], "feature", features);

  if (!block["image"].as_string("image").empty()) {
    Strings images;
    for (size_t i = 0; config.images && i < config.images->size(); ++i)
      images.push_back((*config.images)[i].name);
    options.image = read_names(block["image"], "image", images).front();
  }
  return options;
}

}  // namespace whittle::ci
