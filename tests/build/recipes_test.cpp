// What feeds an image because of how the project builds it.
#include <gtest/gtest.h>

#include "support/sandbox.h"

namespace whittle::test {
namespace {

// For each path, whether a change to it runs the step that builds the image. `lint` declares every
// file, so nothing else can.
std::string feeds(const std::string& build, const Files& files, const Strings& paths) {
  const Sandbox repo(merged(files, {{kPipelineFile,
                                     "- {key: lint, command: l, if_changed: '**'}\n- {key: build, "
                                     "if_changed: own/**, command: b}\n"
                                     "- {key: image, if_changed: own/**, " +
                                         build + "}\n"}}));
  std::string marks;
  for (const std::string& path : paths) {
    const std::string text = files.contains(path) ? *files.at(path) : "";
    marks += repo.runs_for({{path, text + "\n# edited\n"}}).contains("build") ? 'Y' : '-';
  }
  return marks;
}

constexpr const char* kStages =
    "FROM x AS gpu\nCOPY gpu.txt /\nFROM x AS idle\nCOPY idle.txt /\nFROM x\nARG PINS=cpu\nCOPY "
    "pins/$PINS /\n";

TEST(Recipes, TargetsAndArgumentsComeFromScriptsPluginsBakeAndCompose) {
  const Files files{{"Dockerfile", kStages}};
  const Strings paths{"gpu.txt", "pins/other", "idle.txt"};
  EXPECT_EQ(feeds("command: docker build .", files, paths), "---");
  EXPECT_EQ(feeds("plugins: [acme/build: {target: gpu, args: [PINS=other]}]", files, paths), "YY-");
  for (const Files& recipe : std::vector<Files>{
           {{"make.sh", "docker build --target gpu \\\n --build-arg PINS=other ."}},
           {{"make.sh", "docker buildx bake --set a.target=gpu --set a.args.PINS=other"}},
           {{"ci/docker-bake.hcl",
             "target \"a\" {\n target = \"gpu\"\n args = {PINS = \"other\"}\n}"}},
           {{"ci/compose.yaml", "services:\n a: {build: {target: gpu, args: {PINS: other}}}"}}})
    EXPECT_EQ(feeds("command: sh make.sh", merged(files, recipe), paths), "YY-")
        << *recipe.begin()->second;
}

TEST(Recipes, AListedImageGetsWhatItsBuildersCommandsAdd) {
  const Files files{{"Dockerfile", kStages},
                    {".whittle.yaml", "images: {a: {built_by: [image, build]}}"}};
  const Strings paths{"gpu.txt", "pins/other", "idle.txt"};
  EXPECT_EQ(feeds("command: docker build .", files, paths), "---");
  EXPECT_EQ(feeds("command: docker build --target gpu --build-arg PINS=other .", files, paths),
            "YY-");
}

TEST(Recipes, AContextNeedNotHoldItsDockerfile) {
  const Files files{{"images/web", "FROM x\nCOPY conf /"}, {"app/conf", ""}, {"other/conf", ""}};
  const Strings paths{"app/conf", "other/conf"};
  EXPECT_EQ(feeds("command: docker build -f images/web app", files, paths), "Y-");
  EXPECT_EQ(feeds("plugins: [acme/build: {file: images/web, context: app}]", files, paths), "Y-");
  EXPECT_EQ(feeds("command: up",
                  merged(files, {{"ci/compose.yml",
                                  "services:\n a:\n  build:\n   context: ../app\n   dockerfile: "
                                  "../images/web\n"}}),
                  paths),
            "Y-");
}

TEST(Recipes, ABakeOrComposeFileIsAnInputOfWhatItBuilds) {
  const Files files{{"Dockerfile", "FROM x"},
                    {"ci/a.hcl", "target \"a\" {\n dockerfile = \"Dockerfile\"\n}"},
                    {"ci/stack.yml", "services:\n a: {build: ..}"},
                    {"ci/b.hcl", "target \"b\" {\n dockerfile = \"Dockerfile.other\"\n}"},
                    {"ci/compose.yml", "services:\n a: {image: x}"}};
  const Strings paths{"ci/a.hcl", "ci/stack.yml", "ci/b.hcl", "ci/compose.yml"};
  EXPECT_EQ(feeds("command: up", files, paths), "YY--");
  EXPECT_EQ(feeds("command: up", merged(files, {{".whittle.yaml", "images: {a: {}}"}}), paths),
            "YY--");
}

TEST(Recipes, ANamedContextIsItsFolderOrElseAnyFolder) {
  const Strings paths{"libs/conf/a", "other/conf/a", "libs/b"};
  for (const Files& config : {Files{}, Files{{".whittle.yaml", "images: {a: {}}"}}}) {
    const auto with = [&](const std::string& dockerfile, const Files& more = {}) {
      return merged(merged(config, more), {{"Dockerfile", dockerfile}, {"libs/b", ""}});
    };
    const std::string copies = "FROM x\nCOPY --from=shared conf /conf\n";
    const std::string command = "command: docker build --build-context shared=libs .";
    EXPECT_EQ(feeds(command, with(copies), paths), "Y--");
    EXPECT_EQ(feeds(command, with("FROM x\nRUN --mount=from=shared,target=/s true"), paths), "Y-Y");
    EXPECT_EQ(feeds(command, with("FROM scratch AS shared\n" + copies), paths), "Y--");
    EXPECT_EQ(feeds("command: up",
                    with(copies, {{"ci/bake.hcl",
                                   "target \"a\" {\n contexts = {shared = \"../libs\"}\n}"}}),
                    paths),
              "Y--");
    EXPECT_EQ(feeds("command: up", with(copies), paths), "YY-");
    EXPECT_EQ(feeds("command: up", with("FROM x\nCOPY --from=acme/tools:1 / /\n"), paths), "---");
  }
}

}  // namespace
}  // namespace whittle::test
