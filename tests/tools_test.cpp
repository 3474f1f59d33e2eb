#include "support/tools.h"

#include <gtest/gtest.h>

namespace whittle::test {
namespace {

// A test that expects a program to fail would pass for want of that program, so none starts early.
class ToolsAreSetUp : public testing::Environment {
  void SetUp() override { ASSERT_NO_THROW(tool("ready")); }
};

const testing::Environment* const kToolsAreSetUp =
    testing::AddGlobalTestEnvironment(new ToolsAreSetUp);

}  // namespace
}  // namespace whittle::test
