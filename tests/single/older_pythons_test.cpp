// What could go wrong only on CPython 3.10 and 3.11, where the library makes the events itself.
#include <fmt/core.h>

#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

class OlderPythons : public testing::TestWithParam<const char*> {
 protected:
  PytestProject project(const std::string& library, const std::string& tests,
                        const std::string& command = "PYTEST") const {
    return {tool(fmt::format("python{}/bin/python3", GetParam())) + " ",
            {{"lib/sums.py", functions({"one(): return 1", "two(): return 2"})},
             {"lib/shop.py", "from lib.sums import one, two\n" + library},
             {"tests/test_shop.py", "import sys\nfrom lib import shop, sums\n" + tests}},
            command};
  }
};
INSTANTIATE_TEST_SUITE_P(, OlderPythons, testing::Values("3.10", "3.11"));

TEST_P(OlderPythons, SeeEachWayIntoAFunction) {
  const PytestProject repo = project(
      "class Row:\n    def __getitem__(self, at): return 7\nROW = Row()\n" +
          functions({"first(): return ROW[0]", "count(): yield 8; yield 9"}),
      "import _thread, time\nCOUNT = shop.count()\n" +
          functions(
              {"test_warms(): [shop.first() for _ in range(999)]", "test_warm(): shop.first()",
               "test_starts(): next(COUNT)", "test_resumes(): next(COUNT)",
               std::string("test_thread(): done = _thread.allocate_lock(); done.acquire(); ") +
                   "_thread.start_new_thread(lambda: (sums.one(), done.release()), ()); "
                   "done.acquire()"}));
  EXPECT_EQ(repo.selects("lib/shop.py", "7", "6"), (Keys{"test_warms", "test_warm"}));
  EXPECT_EQ(repo.selects("lib/shop.py", "9", "6"), (Keys{"test_starts", "test_resumes"}));
  EXPECT_TRUE(has(repo.selects("lib/sums.py", "1", "3"), "test_thread"));
}

TEST_P(OlderPythons, FindAWriteThatNoBytecodeShows) {
  const PytestProject repo =
      project("ROWS = {}\nput = ROWS.__setitem__\n",
              functions({"test_adds(): list(map(shop.put, 'a', [sums.one()]))",
                         "test_reads(): assert shop.ROWS['a']", "test_idle(): pass"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_adds", "test_reads"}));
}

TEST_P(OlderPythons, LeaveTheJobItsOwnTraceFunction) {
  const PytestProject repo = project("SIX = 6\n", R"(def test_traces():
    events = []
    def trace(frame, event, argument):
        events.append(event)
        return trace
    def fetch():
        return getattr(sums, "one")()
    sys.settrace(trace)
    fetch()
    assert sys.gettrace() is trace
    sys.settrace(None)
    assert events == ["call", "line", "call", "line", "return", "return"]
    assert getattr(shop, "six".upper())
def test_idle(): pass
)");
  EXPECT_EQ(repo.first.failed, Keys{}) << repo.first.output;
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), Keys{"test_traces"});
  EXPECT_EQ(repo.selects("lib/shop.py", "6", "5"), Keys{"test_traces"});
}

TEST_P(OlderPythons, FreeDeepDictionariesAndRunDeepCalls) {
  const PytestProject repo = project(functions({"down(n): return n and down(n - 1)"}), R"(
def test_frees():
    nest = {}
    for _ in range(200000): nest = {0: nest}
def test_recurses():
    sys.setrecursionlimit(10 ** 6)
    shop.down(200000 if sys.version_info >= (3, 11) else 5000)
def test_one(): assert sums.one() == 1
)");
  EXPECT_EQ(repo.first.status, 0) << repo.first.output;
  repo.edit("lib/sums.py", "1", "3");
  EXPECT_EQ(repo.build().failed, Keys{"test_one"});
}

// torch.compile sets an evaluator of its own, which ends by calling the default one.
TEST_P(OlderPythons, SeeFunctionsUnderAnotherEvaluator) {
  const PytestProject repo = project("", R"(import ctypes
def test_evaluates():
    api = ctypes.pythonapi
    api.PyInterpreterState_Get.restype = ctypes.c_void_p
    api._PyInterpreterState_SetEvalFrameFunc(
        ctypes.c_void_p(api.PyInterpreterState_Get()), api._PyEval_EvalFrameDefault)
def test_one(): sums.one()
def test_idle(): pass
)");
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), Keys{"test_one"});
}

}  // namespace
}  // namespace whittle::test
