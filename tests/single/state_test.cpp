// What a test inherits from earlier ones, and how the job checks that the plan was right.
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

using LeftState = PythonTest;
using CheckedPlan = PythonTest;

TEST_F(LeftState, ReachesOnlyItsReadersAndOnlyWithTheWorkUpToTheWrite) {
  const PytestProject repo = with_bystander(
      python,
      "ROWS, OTHER = {}, {}\n" + functions({"total(): return ROWS['a']", "rest(): return OTHER"}),
      functions({"test_adds(): shop.ROWS['a'] = sums.one(); sums.two()",
                 "test_total(): assert shop.total()", "test_rest(): shop.rest()"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_adds", "test_total"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "2", "3"), Keys{"test_adds"});
  repo.edit("lib/sums.py", "1", "3");
  EXPECT_TRUE(
      contains(repo.must("whittle explain --evidence ../evidence --base HEAD^ "
                         "tests/test_shop.py::test_total"),
               "depends on ROWS as tests/test_shop.py::test_adds left it, which entered one"));
}

TEST_F(LeftState, ReachesAnObjectByEachOfItsHolders) {
  const PytestProject repo = with_bystander(
      python,
      "ROWS = []\nclass Till:\n    def __init__(self, rows): self.kept = rows\nTILL = Till(ROWS)\n",
      functions(
          {"test_adds(): shop.ROWS.append(sums.one())", "test_till(): assert shop.TILL.kept"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_adds", "test_till"}));
}

TEST_F(LeftState, OfABufferTiesItsWriterButNotItsReaders) {
  const PytestProject repo =
      with_bystander(python, "import array\nWEIGHTS = array.array('d', [0])\n",
                     functions({"test_reads(): assert shop.WEIGHTS[0] < sums.two()",
                                "test_trains(): shop.WEIGHTS[0] = sums.one()",
                                "test_uses(): assert shop.WEIGHTS[0]"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_trains", "test_uses"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "2", "3"), Keys{"test_reads"});
}

TEST_F(LeftState, OfAConnectionTiesThoseThatShareIt) {
  const PytestProject repo = with_bystander(
      python, "",
      "import sqlite3\n" +
          functions({"@pytest.fixture(scope='module')\ndb(): return sqlite3.connect(':memory:')",
                     "test_makes(db): db.execute(f'create table t{sums.one()} (n)')",
                     "test_reads(db): db.execute('select * from t1'); sums.two()",
                     "test_none(): pass"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_makes", "test_reads"}));
  repo.edit("lib/sums.py", "2", "3");
  EXPECT_EQ(repo.build().passed, (Keys{"test_makes", "test_reads"}));
}

TEST_F(LeftState, OfACacheIsNeededOnlyByWhoGoesAroundIt) {
  const std::string library =
      "USERS = {}\n" + functions({"create(name): return USERS.setdefault(name, [name])",
                                  "find(name): return USERS[name]"});
  const std::string first = "test_ann(): shop.create('ann'); sums.one()";
  const PytestProject alone = with_bystander(
      python, library, functions({first, "test_bob(): shop.create('bob'); sums.two()"}));
  alone.edit("lib/sums.py", "2", "3");
  EXPECT_EQ(alone.build().passed, Keys{"test_bob"});
  const PytestProject tied = with_bystander(
      python, library, functions({first, "test_find(): shop.find('ann'); sums.two()"}));
  tied.edit("lib/sums.py", "2", "3");
  EXPECT_EQ(tied.build().passed, (Keys{"test_ann", "test_find"}));
}

TEST_F(LeftState, OfAFixtureThatEveryTestRunsIsNobodysBurden) {
  const PytestProject repo(
      python,
      {{"lib/sums.py", functions({"one(): return 1", "two(): return 2"})},
       {"conftest.py",
        "import pytest\nSEEN = {}\n" +
            functions({"@pytest.fixture(autouse=True)\nmark(): SEEN['x'] = object()",
                       "pytest_runtest_logreport(report): SEEN[report.nodeid] = 1"})},
       {"tests/test_shop.py", "from lib import sums\n" + functions({"test_one(): sums.one()",
                                                                    "test_two(): sums.two()"})}});
  repo.edit("lib/sums.py", "1", "3");
  EXPECT_EQ(repo.build().passed, Keys{"test_one"});
}

TEST_F(LeftState, OfASuspendedFunctionCountsForWhoResumesIt) {
  const PytestProject repo = with_bystander(
      python, "def count():\n    while True:\n        yield 5\n",
      functions({"@pytest.fixture(scope='module')\nnumbers(): return shop.count()",
                 "test_first(numbers): next(numbers)", "test_second(numbers): next(numbers)"}));
  EXPECT_EQ(repo.selects("lib/shop.py", "5", "6"), (Keys{"test_first", "test_second"}));
}

TEST_F(LeftState, OfARenamedFileCountsForItsReader) {
  const PytestProject repo = with_bystander(
      python, "",
      "import os\n" + functions({"test_puts(): open('../new', 'w').write(str(sums.one())); "
                                 "os.replace('../new', '../kept')",
                                 "test_takes(): open('../kept').read()"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_puts", "test_takes"}));
}

TEST_F(LeftState, IsFreedWhenTheJobLetsGoOfIt) {
  const PytestProject repo = with_bystander(
      python, "LIVE, SEEN = [], []\nclass Node:\n    def __init__(self): self.ring = [self]\n",
      "import gc, weakref\nclass Leaf: pass\n" +
          functions({"@pytest.fixture(scope='class')\nnode(): return shop.Node()",
                     "test_keeps(): shop.LIVE.append([Leaf()])"}) +
          "class TestUses:\n    def test_node(self, node): shop.SEEN.append(weakref.ref(node))\n" +
          functions({"test_frees(): leaf = weakref.ref(shop.LIVE[0][0]); shop.LIVE.clear(); "
                     "gc.collect(); assert (leaf(), shop.SEEN[0]()) == (None, None); sums.one()"}));
  repo.edit("lib/sums.py", "1", "3");
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(run.status, 0);
  EXPECT_TRUE(run.passed.contains("test_frees"));
}

TEST_F(LeftState, IsFreedAtTheEndWhileItsModuleIsWhole) {
  const PytestProject repo = with_bystander(
      python,
      "import os\nclass Till:\n    def __del__(self): os.mkdir('../closed')\nTILL = Till()\n"
      "LOG = open('../log', 'w')\n",
      "class TestShop:\n    def test_logs(self): shop.LOG.write('x')\n");
  EXPECT_EQ(repo.must("cat ../log; ls -d ../closed"), "x../closed") << repo.first.output;
  repo.must("rm -r ../log ../closed");
  repo.edit("tests/test_shop.py", "'x'", "'y'");
  EXPECT_EQ(repo.build().passed, Keys{"test_logs"});
  EXPECT_EQ(repo.must("cat ../log; ls -d ../closed"), "y../closed");
}

TEST_F(LeftState, OfAListThatKeepsGrowingTiesAllWhoReachIt) {
  const PytestProject repo = with_bystander(
      python, "ROWS = []\n",
      functions({"@pytest.mark.parametrize('n', range(1001))\ntest_adds(n): shop.ROWS.append([n])",
                 "test_edits(): shop.ROWS[-1].append(sums.one())", "test_reads(): shop.ROWS"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_edits", "test_reads"}));
}

TEST_F(LeftState, IsFreedAtOnceWithNoCollection) {
  const PytestProject repo =
      with_bystander(python, "LIVE = {'list': [], 'set': set()}\n",
                     "import weakref\nclass Leaf: pass\n" +
                         functions({"test_keeps(): shop.LIVE['list'].append([Leaf()]); "
                                    "shop.LIVE['set'].add(shop.LIVE['list'][0][0])",
                                    "test_frees(): leaf = weakref.ref(shop.LIVE['list'][0][0]); "
                                    "shop.LIVE.clear(); assert leaf() is None"}));
  EXPECT_EQ(repo.first.status, 0) << repo.first.output;
}

TEST_F(LeftState, OfAListIsFollowedWhenItMovesOrLosesItsFirstHolder) {
  const PytestProject repo =
      with_bystander(python, "FIRST = [0, (1, [])]\nSECOND = {'a': [FIRST[1][1]]}\n",
                     functions({"test_drops(): shop.FIRST.clear(); shop.SECOND['a'].insert(0, 5)",
                                "test_adds(): shop.SECOND['a'][1].append(sums.one())",
                                "test_reads(): assert shop.SECOND['a'][1]; sums.two()",
                                "test_too(): shop.SECOND"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_adds", "test_reads", "test_too"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "2", "3"), Keys{"test_reads"});
}

TEST_F(CheckedPlan, SeesAnEditStartToChangeACachedResult) {
  const PytestProject repo = with_bystander(
      python,
      "import functools\n" + functions({"@functools.cache\ntable(): return [3, 1]",
                                        "least(): rows = sorted(table()); return rows[0]"}),
      functions(
          {"test_least(): assert shop.least() == 1", "test_table(): assert shop.table()[0] == 3"}));
  repo.edit("lib/shop.py", "sorted(table())", "table(); rows.sort()");
  EXPECT_EQ(repo.build().failed, Keys{"test_table"});
}

TEST_F(CheckedPlan, SeesATestStartToLeaveASettingOfPythons) {
  const PytestProject repo = with_bystander(
      python, "",
      "import decimal\n" + functions({"test_first(): sums.one()",
                                      "test_digits(): assert decimal.getcontext().prec == 28"}));
  repo.edit("tests/test_shop.py", "sums.one()", "decimal.getcontext().prec = 5");
  EXPECT_EQ(repo.build().failed, Keys{"test_digits"});
}

constexpr const char* kMerges =
    "DEFAULTS = {'tries': 3}\ndef merged(**more):\n    all = dict(DEFAULTS)\n    all.update(more)\n"
    "    return all\n";

TEST_F(CheckedPlan, RunsTheLaterTestsOnceAnEditLeavesNewState) {
  for (const std::string command : {"PYTEST", "PYTEST -n 2 --dist loadfile"}) {
    for (const std::string key : {"tries", "other"}) {
      const PytestProject repo =
          with_bystander(python, kMerges,
                         functions({"test_merged(): shop.merged(" + key + "=9)",
                                    "test_default(): assert shop.DEFAULTS == {'tries': 3}"}),
                         command);
      repo.edit("lib/shop.py", "dict(DEFAULTS)", "{**DEFAULTS}");
      EXPECT_EQ(repo.build().passed, Keys{"test_merged"}) << command;
      repo.edit("lib/shop.py", "{**DEFAULTS}", "DEFAULTS");
      const PytestProject::Run run = repo.build();
      EXPECT_EQ(std::tuple(run.status, run.failed), std::tuple(1, Keys{"test_default"}))
          << run.output;
    }
  }
}

TEST_F(CheckedPlan, KeepsAFixtureAliveForTheNeighbourThatItAdds) {
  const PytestProject repo = with_bystander(
      python, "",
      functions({"@pytest.fixture(scope='module')\nrows(): return [1]",
                 "test_first(rows): rows[:].clear()", "test_second(rows): assert rows"}));
  repo.edit("tests/test_shop.py", "rows[:]", "rows");
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(std::tuple(run.passed, run.failed),
            std::tuple(Keys{"test_first"}, Keys{"test_second"}));
}

TEST_F(CheckedPlan, ReportsAnErrorOfTheFixtureThatItKeptAlive) {
  const PytestProject repo = with_bystander(
      python, "",
      functions({"@pytest.fixture(scope='module')\nclosing(): yield; assert sums.one() == 1",
                 "test_first(closing): pass", "test_second(): pass"}));
  repo.edit("lib/sums.py", "1", "3");
  EXPECT_EQ(repo.build().status, 1);
}

TEST_F(CheckedPlan, ComparesTheValueThatEveryTestMeets) {
  const PytestProject repo = with_bystander(
      python, "import os\nos.environ['SIZE'] = str(one())\n",
      "import os\n" +
          functions({"test_size(): assert os.environ['SIZE'] == '1'", "test_one(): sums.one()"}));
  repo.edit("lib/sums.py", "1", "2 - 1");
  EXPECT_EQ(repo.build().passed, Keys{"test_one"});
  repo.edit("lib/sums.py", "2 - 1", "3");
  EXPECT_EQ(repo.build().failed, Keys{"test_size"});
}

TEST_F(CheckedPlan, ATestThatUnittestSkipsRunsNoOther) {
  const PytestProject repo = with_bystander(python, "", R"(import unittest
class TestOld(unittest.TestCase):
    @unittest.skip('why')
    def test_marked(self): pass
    def test_raised(self): self.skipTest('why')
    def test_one(self): assert sums.one()
)");
  repo.edit("lib/sums.py", "return 1", "return 3");
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(run.passed, Keys{"test_one"}) << run.output;
}

TEST_F(CheckedPlan, TriesAFailureAgainAfterTheTestThatImportedWhatItLacks) {
  const PytestProject repo = with_bystander(
      python,
      "import xml\n" +
          functions({"root(): return xml.dom.minidom.parseString('<a/>').firstChild.tagName"}),
      functions({"test_imports(): import xml.dom.minidom", "test_other(): pass",
                 "test_root(): assert shop.root() == 'a'"}));
  repo.edit("lib/shop.py", "tagName", "nodeName");
  const PytestProject::Run green = repo.build();
  EXPECT_EQ(std::tuple(green.status, green.passed),
            std::tuple(0, Keys{"test_imports", "test_root"}));
  repo.edit("lib/shop.py", "nodeName", "nodeType");
  EXPECT_EQ(repo.build().failed, Keys{"test_root"});
}

class Streams : public PythonTest {};

TEST_F(Streams, ATestLeavesOneOnlyIfItStaysReplaced) {
  const Files files{{"lib/calc.py", functions({"one(): return 1"})},
                    {"tests/test_a.py", R"(import contextlib, io, sys
from lib.calc import one
def test_redirects():
    with contextlib.redirect_stdout(io.StringIO()):
        print()
def test_replaces():
    sys.stdin = io.StringIO()
def test_one():
    assert one()
)"}};
  const PytestProject repo(python, files);
  repo.edit("lib/calc.py", "1", "2");
  EXPECT_EQ(repo.build().passed, (Keys{"test_replaces", "test_one"}));
}

}  // namespace
}  // namespace whittle::test
