// That the second parsers see what the other tests make, and can refuse it.
#include <gtest/gtest.h>

#include "base/error.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

// A shell's function takes the place of whittle, which makes no such mistakes.
void pretend(const Sandbox& repo, const std::string& call, const std::string& body) {
  repo.shell("whittle() { " + body + "; }\n" + call);
}

TEST(ReadingBack, RefusesAPipelineThatTheParsersReadDifferently) {
  const Sandbox repo(Files{{"alike", "steps: [{a: 1, b: '1', c: null}]\n"},
                           {"unlike", "steps: [{<<: {a: 1}}]\n"},
                           {"broken", "steps: [\n"}});
  for (const auto& [call, into] : std::map<std::string, std::string>{
           {"whittle generate", ""},
           {"mkdir -p .buildkite; whittle init", " > .buildkite/p.yml"},
           {"AGENT=../agent; mkdir -p $AGENT; whittle", " > $AGENT/pipeline.yml"}}) {
    EXPECT_NO_THROW(pretend(repo, call, "cat alike" + into)) << call;
    EXPECT_THROW(pretend(repo, call, "cat unlike" + into), Error) << call;
    EXPECT_THROW(pretend(repo, call, "cat broken" + into), Error) << call;
  }
}

TEST(ReadingBack, RefusesOnlyTheErrorsThatAnEditBringsIntoAWorkflow) {
  const Sandbox repo(Files{{".github/workflows/ci.yml", "on: push\njobs:\n  a: {steps: []}\n"}});
  const auto add = [&](const std::string& job) {
    pretend(repo, "whittle init", "echo '  " + job + "' >> .github/workflows/ci.yml");
  };
  EXPECT_NO_THROW(add("b: {runs-on: x, steps: [{run: x}]}"));
  EXPECT_THROW(add("c: {runs-on: x, if: \"${{ steps.x }}\", steps: [{run: x}]}"), Error);
}

}  // namespace
}  // namespace whittle::test
