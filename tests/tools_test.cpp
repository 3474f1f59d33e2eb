#include "support/tools.h"

#include <gtest/gtest.h>

#include <cstdlib>

namespace whittle::test {
namespace {

// A test that expects a program to fail would pass for want of that program, so none starts early.
class ToolsAreSetUp : public testing::Environment {
  // After a failure here GoogleTest would print that the tests skipped, and ctest would pass.
  void SetUp() override {
    EXPECT_NO_THROW(tool("ready"));
    if (testing::UnitTest::GetInstance()->Failed()) std::exit(1);
  }
};

const testing::Environment* const kToolsAreSetUp =
    testing::AddGlobalTestEnvironment(new ToolsAreSetUp);

}  // namespace
}  // namespace whittle::test
