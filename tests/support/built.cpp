#include "support/built.h"

#include "base/json.h"
#include "base/shell_words.h"

namespace whittle::test {
namespace {

Commands with_build(Commands steps, const std::string& build) {
  steps["build"] = build;
  return steps;
}

Commands after_build(const Commands& steps) {
  Commands attributes{{"build", "whittle: {map: build}"}};
  for (const auto& [key, command] : steps) attributes[key] = "depends_on: build";
  return attributes;
}

}  // namespace

BuiltProject::BuiltProject(const std::string& build, const Commands& steps, const Files& files)
    : Recorded(with_build(steps, build), merged({{".gitignore", "build\n"}}, files),
               after_build(steps)),
      build_(build),
      steps_(steps) {
  const auto record_step = [&](const std::string& key, const std::string& command) {
    const Result result = record(key, command, files.contains(".whittle.yaml") ? "--tests" : "");
    if (result.status != 0) throw Error(key + " failed:\n" + result.out + result.err);
  };
  record_step("build", build);
  must("whittle map --build-dir build --out ../main.gz");
  for (const auto& [key, command] : steps) record_step(key, command);
  collect("--map ../main.gz");
}

void BuiltProject::build_and_map() const {
  must(build_ + "\nwhittle map --build-dir build --out ../head.gz");
}

Keys BuiltProject::decide_and_undo() const {
  build_and_map();
  const Result result = generate("--format keys --map ../head.gz --save-decision ../decision.json");
  if (!result.err.empty()) throw Error(result.err);
  must("git reset -q --hard HEAD^");
  Keys keys = parse_json(result.out);
  keys.erase("build");
  return keys;
}

Keys BuiltProject::compared(const Files& files) const {
  commit(files);
  return decide_and_undo();
}

Keys BuiltProject::compared(const std::string& path, const std::string& from,
                            const std::string& to) const {
  edit(path, from, to);
  return decide_and_undo();
}

Result BuiltProject::step_after(const std::string& key, const std::string& path,
                                const std::string& from, const std::string& to) const {
  edit(path, from, to);
  build_and_map();
  generate("--map ../head.gz --save-decision ../decision.json");
  Result result = shell("whittle run --step " + key + " --decision ../decision.json -- sh -ec " +
                        shell_quoted(steps_.at(key)));
  must("git reset -q --hard HEAD^");
  return result;
}

std::string cmake_lists(const std::string& lines) {
  return "cmake_minimum_required(VERSION 3.22)\nproject(p C CXX)\nenable_testing()\n" + lines;
}

}  // namespace whittle::test
