#include "build/docker/image.h"

#include <gtest/gtest.h>

#include "support/sandbox.h"

namespace whittle::test {
namespace {

// For each path: N if the image names it, F if it lies under a copied folder, and - if neither.
std::string inputs(const std::string& dockerfile, const Strings& paths, config::ImageSpec spec = {},
                   const Files& more = {}) {
  const Sandbox repo(merged({{"Dockerfile", dockerfile}}, more));
  repo.must("ln -s real/pins.txt pins.link");
  spec.dockerfile = "Dockerfile";
  const docker::DockerImage image(spec, DiskTree(repo.root));
  std::string marks;
  for (const std::string& path : paths) {
    const auto input = image.input({path});
    marks += !input ? '-' : input->named ? 'N' : 'F';
  }
  return marks + (image.warnings().empty() ? "" : "!");
}

TEST(Docker, CopyAndAddInBothForms) {
  EXPECT_EQ(inputs("FROM x\ncopy --chown=1 a /b/ ../c /d/\nADD [\"e f\", \"/g\"]\nADD "
                   "https://example.com/h /h\n",
                   {"a", "b/x", "c", "d", "e f", "h", "Dockerfile", ".dockerignore"}),
            "NFN-N-NN");
}

TEST(Docker, WildcardsMatchFilesAndFoldersButNotAcrossSlashes) {
  EXPECT_EQ(inputs("FROM x\nCOPY req* *.[ch] /\nCOPY --parents src/./**/*.py /\n",
                   {"req.txt", "reqs/a", "a.c", "d/a.c", "src/p/q.py"}),
            "NFN-N");
}

TEST(Docker, WholeContextNamesNothingUntilARunDoes) {
  EXPECT_EQ(inputs("FROM x\nWORKDIR /s\nCOPY . .\nRUN pip install -r pins/a.txt && cd tools && "
                   "./gen.sh\nRUN --mount=target=/m sh /m/b.sh\n",
                   {"lib/a.py", "pins/a.txt", "tools/gen.sh", "tools/other", "b.sh"}),
            "-NNFN");
}

TEST(Docker, EveryWayOfUsingACopiedFileCounts) {
  for (const char* line : {"RUN cat t/*", "RUN sh ${X:-t/x.sh}", "RUN sh t/{x,y}.sh",
                           "RUN cmake -S t", "RUN pip install ./t[gpu]", "WORKDIR t\nRUN make",
                           "ENTRYPOINT [\"/s/t/x.sh\"]", "ENV HOOK=/s/t/x.sh"}) {
    const std::string marks =
        inputs(std::string("FROM x\nWORKDIR /s\nCOPY . .\n") + line, {"t/x.sh", "other/a"});
    EXPECT_TRUE(marks == "N-" || marks == "F-") << line << ": " << marks;
  }
}

TEST(Docker, RunFindsAFileWhereItWasCopiedTo) {
  EXPECT_EQ(
      inputs("FROM x\nCOPY tools /opt/t\nRUN /opt/t/gen.sh\n", {"tools/gen.sh", "tools/other"}),
      "NF");
}

TEST(Docker, WhatTheScriptsOfARunNameCounts) {
  const std::string start = "FROM x\nWORKDIR /s\nCOPY . .\n";
  const Files scripts{
      {"ci/setup.sh", ". \"$(dirname \"$0\")/lib.sh\"\npython3 /s/tools/gen.py\n# cat notes"},
      {"ci/lib.sh", "pip install -r $ROOT/pins/a.txt\nfor f in setup.d/*.sh; do sh $f; done"},
      {"pins/a.txt", "-r b.txt\ntests==1.0"},
      {"setup.d/1.sh", "cp -r conf /etc"},
      {"tools/gen.py", "from util import table\ntests = open(ROOT / 'data' / 't.csv')"},
      {"tools/util/table.py", "open(\"deep.csv\")"},
      {"Makefile", "all:\n\tsh made.sh"}};
  const Strings paths{"ci/lib.sh", "pins/b.txt", "conf/a",  "data/t.csv",
                      "deep.csv",  "notes",      "tests/a", "made.sh"};
  EXPECT_EQ(inputs(start + "RUN ci/setup.sh", paths, {}, scripts), "FFFFF---");
  EXPECT_EQ(inputs(start + "RUN ci/setup.sh", {"data/other.csv"}, {}, scripts), "-");
  EXPECT_EQ(inputs(start + "RUN make", paths, {}, scripts), "-------F");
  config::ImageSpec spec;
  spec.payload.include = {PathPattern::glob("tools/**")};
  EXPECT_EQ(inputs(start + "RUN ci/setup.sh", paths, spec, scripts), "FFF-----");
  // They are not in the image.
  EXPECT_EQ(inputs("FROM x\nCOPY ci/setup.sh .\nRUN ./setup.sh", paths, {}, scripts), "--------");
}

TEST(Docker, TriggersMayFireInAnotherContext) {
  EXPECT_EQ(inputs("FROM x\nONBUILD COPY pins /\n", {"service/pins", "service/other"}), "N-");
  EXPECT_EQ(inputs("FROM acme/python:3-onbuild\n", {"pins", "src/a"}), "NF");
}

TEST(Docker, OnlyReachedStagesCount) {
  const std::string text =
      "FROM x AS Base\nCOPY a /\nFROM x AS tools\nCOPY b /\nFROM x\nCOPY c /\nFROM x AS idle\nCOPY "
      "d /\n"
      "FROM base AS test\nCOPY --from=2 /e /\nRUN --mount=type=cache,from=tools,target=/t "
      "true\nFROM idle\n";
  config::ImageSpec spec;
  EXPECT_EQ(inputs(text, {"a", "b", "c", "d", "e"}), "---N-");
  spec.target = "test";
  EXPECT_EQ(inputs(text, {"a", "b", "c", "d", "e"}, spec), "NNN--");
  spec.target = "misspelt";
  EXPECT_EQ(inputs(text, {"a", "b", "c", "d", "e"}, spec), "NNNN-!");
}

TEST(Docker, VariablesResolveOrWiden) {
  const std::string text =
      "ARG KIND=cpu\nFROM x\nARG KIND\nARG OPEN\nENV DIR=pins OLD=$DIR\nCOPY ${DIR}/$KIND.txt "
      "open/${OPEN:-a}.cfg /\n";
  const Strings paths{"pins/cpu.txt", "pins/gpu.txt", "open/b.cfg", "other"};
  EXPECT_EQ(inputs(text, paths), "N-N-");
  config::ImageSpec spec;
  spec.args = {{"KIND", "gpu"}, {"OPEN", ""}};
  EXPECT_EQ(inputs(text, paths, spec), "-N--");
  EXPECT_EQ(inputs("FROM x AS b-amd64\nCOPY a /\nFROM x AS c\nCOPY c /\nFROM b-${TARGETARCH}\n",
                   {"a", "c"}),
            "N-");
}

TEST(Docker, BindMountsAreInputsAndOtherMountsAreNot) {
  EXPECT_EQ(inputs("FROM x\nRUN --mount=type=bind,src=a,target=/a "
                   "--mount=type=cache,source=b,target=/b true\n",
                   {"a", "b"}),
            "N-");
}

TEST(Docker, HeredocsContinuationsAndEscapes) {
  EXPECT_EQ(inputs("FROM x\nCOPY <<A <<-'B' /d/\nCOPY no /\nA\n\tFROM y\n\tB\nCOPY a \\  \n# "
                   "note\n\n  b /\n",
                   {"no", "a", "b"}),
            "-NN");
  EXPECT_EQ(inputs("\xEF\xBB\xBF# escape=`\r\nFROM x\r\nCOPY a `\r\n b /\r\n", {"a", "b"}), "NN");
}

TEST(Docker, OnbuildAndLinksAreFollowed) {
  EXPECT_EQ(inputs("FROM x AS a\nONBUILD COPY early /\nFROM a\nCOPY pins.link /\n",
                   {"early", "real/pins.txt"}),
            "NN");
}

TEST(Docker, IgnoreFileExcludesAndRescues) {
  const std::string text = "FROM x\nCOPY src /src\n";
  const Strings paths{"src/a.log", "src/keep.log", "src/tmp/x", "src/a.c"};
  const Files usual{{".dockerignore", "**/*.log\n!src/keep.log\n/src/tmp/\n*.c\n"}};
  EXPECT_EQ(inputs(text, paths, {}, usual), "-F-F");
  EXPECT_EQ(inputs(text, paths, {}, merged(usual, {{"Dockerfile.dockerignore", "src/a.c\n"}})),
            "FFF-");
}

TEST(Docker, WhatDoesNotParseFailsOpen) {
  for (const char* text : {"FROM x\n{% if a %}\n", "FROM x\nRUN <<EOF\n", "COPY a /\n"})
    EXPECT_EQ(inputs(text, {"anything"}), "N!") << text;
  EXPECT_EQ(inputs("# to come\n", {"anything"}), "-");
}

}  // namespace
}  // namespace whittle::test
