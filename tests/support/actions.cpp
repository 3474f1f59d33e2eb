#include "support/actions.h"

#include "base/shell_words.h"
#include "support/sandbox.h"
#include "support/tools.h"

namespace whittle::test {

std::string ask_actions(const std::string& script, const Json& input) {
  const Sandbox box({{"input.json", input.dump()}});
  return box.must("node " + shell_quoted(tool("actions/bundled/" + script)) + " input.json");
}

}  // namespace whittle::test
