#include "ci/loader.h"

#include "base/budget.h"
#include "base/parallel.h"
#include "base/path.h"
#include "ci/platform.h"

namespace whittle::ci {
namespace {

const Platform& reader_of(const Documents& documents) {
  for (const Platform* platform : platforms()) {
    const auto claimed = [&](const auto& document) { return platform->claims(document.second); };
    if (platform->claims != nullptr && any(documents, claimed)) return *platform;
  }
  throw InputError("there is no pipeline");
}

void check_builders(const config::Config& config, const pipeline::Pipeline& pipeline) {
  if (!config.images) return;
  for (const config::ImageSpec& image : *config.images) {
    for (const yaml::Node& name : image.written["built_by"].as_scalars("built_by")) {
      Strings keys;
      for (const pipeline::Step& step : pipeline.steps)
        keys.push_back(step.answers_to(name.text()) ? name.text() : step.key);
      if (!has(keys, name.text()))
        name.fail("built_by names no step '" + name.text() + "'" + suggest(name.text(), keys));
    }
  }
}

}  // namespace

Documents Loader::parse(const std::vector<Source>& sources, const Tree& tree,
                        yaml::RepeatedKeys repeated) {
  std::vector<std::pair<std::string, std::string>> texts;
  for (const Source& source : sources) {
    const Strings route = tree.route(source.name);
    files_.insert(route.begin(), route.end());
    last_files_.insert(route.begin(), route.end());
    texts.emplace_back(source.name,
                       source.text ? *source.text : config::read_yaml_text(tree, source.name));
    allowance_.take(source.name, texts.back().second);
  }
  std::vector<std::vector<yaml::Node>> parsed(texts.size());
  parallel_for(texts.size(), [&](size_t i) {
    const auto known = parsed_.find(texts[i]);
    parsed[i] = known != parsed_.end() ? known->second
                                       : yaml::parse_all(texts[i].first, texts[i].second, repeated);
  });
  Documents documents;
  for (size_t i = 0; i < texts.size(); ++i) {
    for (const yaml::Node& document : parsed[i]) documents.emplace_back(texts[i].first, document);
    used_.insert(&*parsed_.emplace(std::move(texts[i]), std::move(parsed[i])).first);
  }
  return documents;
}

uint64_t Loader::take_folder(const Tree& tree, const std::string& folder) {
  folders_.emplace(folder, "");
  uint64_t digest = 0;
  for (const auto& [path, kind] : tree.files(folder)) {
    const Strings route = tree.route(path);
    files_.insert(route.begin(), route.end());
    last_files_.insert(route.begin(), route.end());
    const std::string text = tree.read(path, limits::kOutlinedBytes).value_or("");
    digest = combine(digest, stable_hash(text, stable_hash(path)));
  }
  return digest;
}

pipeline::Pipeline Loader::load(const config::Config& config, const std::vector<Source>& sources,
                                const Tree& tree, Warnings& warnings) {
  const Budget budget;
  used_.clear();
  last_files_.clear();
  allowance_ = {};
  // The agent lets the last of two equal keys win, so such a pipeline passes without whittle.
  const Documents documents = parse(sources, tree, yaml::RepeatedKeys::LastWins);
  for (const Source& source : sources) {
    if (!any(documents, [&](const auto& document) { return document.first == source.name; }))
      throw InputError(source.name, 1, "the pipeline is empty");
  }
  const auto parse_folder = [&](const std::string& folder, std::string_view suffix,
                                yaml::RepeatedKeys repeated) {
    folders_.emplace(folder, suffix);
    std::vector<Source> files;
    for (const auto& [path, kind] : tree.files(folder)) {
      if (path.ends_with(suffix)) files.push_back({path, {}});
    }
    return parse(files, tree, repeated);
  };
  std::map<std::string, yaml::Node> files;
  const auto parse_file = [&](const std::string& path) {
    files_.insert(path);
    const auto [file, inserted] = files.try_emplace(path);
    if (inserted && tree.leads_to_entry(path)) {
      for (auto& document : parse({{path, {}}}, tree, yaml::RepeatedKeys::Refuse))
        file->second = std::move(document.second);
    }
    return file->second;
  };
  std::map<std::string, uint64_t> digests;
  const auto digest_folder = [&](const std::string& folder) {
    const auto [digest, inserted] = digests.try_emplace(folder);
    if (inserted) digest->second = take_folder(tree, folder);
    return digest->second;
  };
  ReadContext reading{config, tree, warnings, parse_folder, parse_file, digest_folder};
  const Platform& platform = reader_of(documents);
  pipeline::Pipeline pipeline = platform.read(documents, reading);
  pipeline.platform = platform.name;
  pipeline.files = last_files_;
  check_builders(config, pipeline);
  return pipeline;
}

void Loader::forget_unused() {
  std::erase_if(parsed_, [&](const auto& entry) { return !used_.contains(&entry); });
}

bool Loader::reads(std::string_view path) const {
  return files_.contains(path) || any(folders_, [path](auto& folder) {
           return path.ends_with(folder.second) && is_below(path, folder.first);
         });
}

}  // namespace whittle::ci
