// An edit makes a test do first, or do at all, what the tests that are left out would notice.
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

class FirstToAct : public PythonTest {
 protected:
  // The run in which test_first does `edited`, and which selects no other test by its plan.
  PytestProject::Run first_does(const std::string& edited, const std::string& library,
                                const Strings& later) const {
    const PytestProject repo = with_bystander(
        python, library, kImports + functions({"test_first(): 0"}) + functions(later));
    EXPECT_EQ(repo.first.status, 0) << repo.first.output;
    repo.edit("tests/test_shop.py", "    0\n", "    " + replace_all(edited, "; ", "\n    ") + "\n");
    EXPECT_EQ(repo.selected(), Keys{"test_first"});
    return repo.build();
  }

  const std::string kImports = "import asyncio, os, random\nfrom unittest import mock\n";
  const std::string kLevel =
      "import functools, os\n" +
      functions({"@functools.cache\nlevel(): return os.environ.get('LEVEL', 'low')",
                 "shown(): return level()"});
  const std::string kGrid =
      "GRIDS = {}\n" + functions({"grid(size, scale): GRIDS.setdefault(size, size * scale + 1); "
                                  "return GRIDS[size]"});
};

TEST_F(FirstToAct, OnAMarkRunsOnlyTheTestThatUsedToMakeIt) {
  for (const std::string& library :
       {"WARNED = False\ndef old(name):\n    global WARNED\n    if not WARNED: warn()\n" +
            functions({"warn(): global WARNED; WARNED = True; warnings.warn('old')"}),
        functions({"@functools.lru_cache\nold(name): warnings.warn(name)"})}) {
    const PytestProject::Run run = first_does(
        "shop.old('a')", "import functools, warnings\n" + library,
        {"test_warns(): pytest.warns(UserWarning, shop.old, 'a')", "test_other(): pass"});
    EXPECT_EQ(std::tuple(run.passed, run.failed),
              std::tuple(Keys{"test_first"}, Keys{"test_warns"}));
  }
}

TEST_F(FirstToAct, OnAnotherEntryOfACacheRunsNoMore) {
  const PytestProject::Run run =
      first_does("shop.twice(1)",
                 "import functools\n" + functions({"@functools.cache\ntwice(n): return 2 * n"}),
                 {"test_two(): shop.twice(2)"});
  EXPECT_EQ(run.passed, Keys{"test_first"});
}

TEST_F(FirstToAct, OnACacheUnderAPatchRunsAllWhoMayFindIt) {
  EXPECT_EQ(first_does("with mock.patch.dict(os.environ, LEVEL='high'): shop.level()", kLevel,
                       {"test_fills(): shop.level()", "test_low(): assert shop.level() == 'low'"})
                .failed,
            Keys{"test_low"});
}

TEST_F(FirstToAct, OnAModuleUnderAPatchRunsItsImporter) {
  const PytestProject repo(
      python, {{"lib/clock.py", "from time import time\n"},
               {"tests/test_clock.py",
                "from unittest import mock\n" +
                    functions({"test_first(): 0",
                               "test_now(): from lib import clock; assert clock.time()"})}});
  repo.edit("tests/test_clock.py", "    0",
            "    with mock.patch('time.time', int): import lib.clock");
  EXPECT_EQ(repo.build().failed, Keys{"test_now"});
}

TEST_F(FirstToAct, InTheRecordingRunsBeforeANewTestThatMentionsWhatItFilled) {
  const PytestProject repo = with_bystander(
      python, kLevel,
      functions({"test_fills(): shop.shown()", "test_old(): shop.shown(); sums.two()"}));
  repo.edit("lib/sums.py", "2", "3");
  EXPECT_EQ(repo.build().passed, Keys{"test_old"});
  repo.commit({{"tests/test_z.py",
                "import lib.shop\n" +
                    functions({"test_last(): pass",
                               "test_new(monkeypatch): monkeypatch.setenv('LEVEL', 'high'); "
                               "assert lib.shop.shown() == 'high'"})}});
  EXPECT_EQ(repo.build().failed, Keys{"test_new"});
}

TEST_F(FirstToAct, ClearsACacheWhoseResultAnImportKept) {
  const std::string library =
      "import functools\n" + functions({"@functools.cache\nget(): return []"});
  EXPECT_EQ(first_does("shop.get.cache_clear()", library + "KEPT = get()\n",
                       {"test_same(): assert shop.get() is shop.KEPT"})
                .failed,
            Keys{"test_same"});
  EXPECT_EQ(first_does("shop.get.cache_clear()", library, {"test_gets(): shop.get()"}).passed,
            Keys{"test_first"});
}

TEST_F(FirstToAct, LeavesAFileOutsideItsOwnFolders) {
  const Strings later{"test_clean(): assert not os.path.exists('out.txt')"};
  EXPECT_EQ(first_does("open('out.txt', 'w').close()", "", later).failed, Keys{"test_clean"});
  EXPECT_EQ(first_does("open('out.txt', 'w').close(); os.remove('out.txt'); import tempfile; "
                       "open(tempfile.mkdtemp(dir='..') + '/out.txt', 'w').close()",
                       "", later)
                .passed,
            Keys{"test_first"});
}

TEST_F(FirstToAct, RemovesAFileFromAFixturesFolder) {
  const PytestProject repo = with_bystander(
      python, "",
      functions({"@pytest.fixture(scope='module')\nfolder(tmp_path_factory): "
                 "made = tmp_path_factory.mktemp('f'); (made / 'x').touch(); return made",
                 "test_first(folder, tmp_path): (tmp_path / 'y').touch()",
                 "test_finds(folder): assert (folder / 'x').exists()"}));
  repo.edit("tests/test_shop.py", "'y'", "'z'");
  EXPECT_EQ(repo.build().passed, Keys{"test_first"});
  repo.edit("tests/test_shop.py", "(tmp_path / 'z').touch", "(folder / 'x').unlink");
  EXPECT_EQ(repo.build().failed, Keys{"test_finds"});
}

TEST_F(FirstToAct, OnAFileRunsForATestThatStartsToNeedIt) {
  const PytestProject repo = with_bystander(
      python, functions({"load(): return 0"}),
      functions({"test_saves(): open('../saved', 'w').close()", "test_loads(): shop.load()"}));
  repo.must("rm ../saved");
  repo.edit("lib/shop.py", "return 0", "return open('../saved').read()");
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(std::tuple(run.status, run.passed), std::tuple(0, Keys{"test_saves", "test_loads"}));
}

TEST_F(FirstToAct, OnAFileCountsForWhoOnlyLooksForIt) {
  const PytestProject repo = with_bystander(
      python, "",
      "import os\n" + functions({"test_saves(): open(f'../saved{sums.one()}', 'w').close()",
                                 "test_finds(): assert os.path.exists('../saved1')"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_saves", "test_finds"}));
}

TEST_F(FirstToAct, OnALogThatAHookKeepsTiesNoTests) {
  const PytestProject repo(python,
                           {{"conftest.py", functions({"pytest_runtest_logreport(report): "
                                                       "open('../log', 'a').close()"})},
                            {"tests/test_a.py", functions({"test_a(): 1", "test_b(): pass"})}});
  repo.edit("tests/test_a.py", "1", "2\ndef test_new(): pass");
  EXPECT_EQ(repo.build().passed, (Keys{"test_a", "test_new"}));
}

TEST_F(FirstToAct, NorDoesAnotherHookThatAddsToThatLog) {
  const PytestProject repo(
      python, {{"conftest.py",
                "import os\n" +
                    functions({"log(): open('../log', 'a').close()",
                               "pytest_runtest_logreport(report): log()",
                               "pytest_runtest_call(item): os.path.exists('../on') and log()"})},
               {"tests/test_a.py", functions({"test_a(): 1", "test_b(): pass"})}});
  repo.edit("tests/test_a.py", "1", "2");
  repo.must("touch ../on");
  EXPECT_EQ(repo.build().passed, Keys{"test_a"});
}

TEST_F(FirstToAct, ATestThatAPlugInPassesOverIsNotTakenToLeaveLess) {
  const PytestProject repo(
      python, {{"conftest.py",
                "import os\n" + functions({"pytest_runtest_protocol(item): "
                                           "return item.name == os.getenv('PASS') or None"})},
               {"tests/test_a.py", "import os\n" + functions({"test_a(): os.environ['A'] = 'a'; 1",
                                                              "test_b(): pass"})}});
  repo.edit("tests/test_a.py", "1", "2");
  repo.build();
  EXPECT_EQ(
      repo.tally("PASS=test_a whittle run --step t --decision ../decision.json -- " + repo.command)
          .passed,
      Keys{});
}

TEST_F(FirstToAct, CallsALibrarysSetter) {
  EXPECT_EQ(
      first_does("shop.shutil.register_archive_format('x', print)", "import shutil\n",
                 {"test_formats(): assert 'x' not in dict(shop.shutil.get_archive_formats())"})
          .failed,
      Keys{"test_formats"});
}

TEST_F(FirstToAct, LeavesAsyncioWithNoLoop) {
  EXPECT_EQ(
      first_does("asyncio.run(asyncio.sleep(0))", "", {"test_loop(): asyncio.get_event_loop()"})
          .failed,
      Keys{"test_loop"});
}

TEST_F(FirstToAct, DerivesFromAClassWhoseSubclassesAreListed) {
  const std::string library = "import gc\ngc.disable()\nclass Base: pass\nclass Other: pass\n";
  const Strings later{"test_kinds(): assert not shop.Base.__subclasses__()"};
  EXPECT_EQ(first_does("class Fake(shop.Base): pass", library, later).failed, Keys{"test_kinds"});
  EXPECT_EQ(first_does("class Fake(shop.Other): pass", library, later).passed, Keys{"test_first"});
}

TEST_F(FirstToAct, StartsOrStopsAskingForAFixtureThatSetsAVariable) {
  const PytestProject repo = with_bystander(
      python, "",
      "import os\n" +
          functions({"@pytest.fixture(scope='session')\nfast(): os.environ['FAST'] = '1'",
                     "test_first(): pass", "test_before(): assert 'FAST' not in os.environ",
                     "test_asks(fast): pass", "test_after(): assert os.environ['FAST']"}));
  repo.edit("tests/test_shop.py", "test_first()", "test_first(fast)");
  EXPECT_EQ(repo.build().failed, Keys{"test_before"});
  repo.must("git reset -q --hard HEAD^");
  repo.edit("tests/test_shop.py", "test_asks(fast)", "test_asks()");
  EXPECT_EQ(repo.build().failed, Keys{"test_after"});
}

TEST_F(FirstToAct, OnACacheUnderAHelpersPatchRunsAllWhoMayFindIt) {
  const std::string helper =
      "from unittest import mock\n" +
      functions({"high(): patch = mock.patch.dict(os.environ, LEVEL='high'); patch.start(); "
                 "level(); patch.stop()"});
  EXPECT_EQ(first_does("shop.high()", kLevel + helper,
                       {"test_fills(): shop.level()", "test_low(): assert shop.level() == 'low'"})
                .failed,
            Keys{"test_low"});
}

TEST_F(FirstToAct, OnACacheWhoseKeyLacksAnArgumentRunsAllWhoMayFindIt) {
  const Strings later{"test_fills(): shop.grid(2, 1)", "test_two(): assert shop.grid(2, 1) == 3"};
  EXPECT_EQ(first_does("shop.grid(2, 5)", kGrid, later).failed, Keys{"test_two"});
  EXPECT_EQ(first_does("shop.grid(2, 1)", kGrid, later).passed, (Keys{"test_first", "test_fills"}));
}

TEST_F(FirstToAct, AsInTheRecordingButWithAnotherArgumentRunsAllWhoMayFindIt) {
  const PytestProject repo = with_bystander(python, kGrid,
                                            functions({"test_fills(): shop.grid(2, sums.one())",
                                                       "test_two(): assert shop.grid(2, 1) == 3"}));
  repo.edit("lib/sums.py", "1", "5");
  EXPECT_EQ(repo.build().failed, Keys{"test_two"});
}

TEST_F(FirstToAct, OnlySinceAnotherIsLeftOutRunsAgainAfterThatOne) {
  const std::string slot =
      "import os\nclass Box: kept = None\n" +
      functions({"level(): Box.kept = Box.kept or os.environ.get('LEVEL', 'low'); "
                 "return Box.kept"});
  for (const std::string& library : {kLevel, replace_all(kLevel, "cache", "lru_cache(9)"), slot}) {
    const PytestProject repo = with_bystander(
        python, library + functions({"wanted(): return 'high'", "stored(): two(); return level()"}),
        functions({"test_fills(): shop.level()",
                   "test_wants(monkeypatch): monkeypatch.setenv('LEVEL', 'high'); "
                   "assert shop.wanted() == 'high'",
                   "test_stored(monkeypatch): monkeypatch.setenv('LEVEL', 'high'); "
                   "assert shop.stored() == 'low'"}));
    ASSERT_EQ(repo.first.status, 0) << repo.first.output;
    repo.edit("lib/sums.py", "2", "3");
    const PytestProject::Run green = repo.build();
    EXPECT_EQ(std::tuple(green.status, green.passed),
              std::tuple(0, Keys{"test_fills", "test_stored"}))
        << green.output;
    repo.edit("lib/shop.py", "return 'high'", "return level()");
    EXPECT_EQ(repo.build().failed, Keys{"test_wants"}) << library;
  }
}

TEST_F(FirstToAct, OnACacheRunsBeforeATestThatPatchesAndCannotRunTwice) {
  const PytestProject repo =
      with_bystander(python, kLevel + "ROWS = []\n",
                     functions({"test_fills(): shop.level()",
                                "test_set(monkeypatch): monkeypatch.setenv('LEVEL', 'high'); "
                                "shop.ROWS.append(sums.one()); assert shop.level() == 'low'"}));
  repo.edit("lib/sums.py", "1", "3");
  EXPECT_EQ(repo.build().failed, Keys{});
}

TEST_F(FirstToAct, ToBeWarnedOnlySinceAnotherIsLeftOutRunsAgain) {
  const PytestProject repo = with_bystander(
      python,
      "import functools, warnings\n" + functions({"@functools.cache\nold(): warnings.warn('old')",
                                                  "new(): warnings.warn('new')"}),
      functions({"test_old(): shop.old()", "test_new(): pytest.warns(UserWarning, shop.new)"}));
  repo.edit("lib/shop.py", "warnings.warn('new')", "old()");
  EXPECT_EQ(repo.build().failed, Keys{"test_new"});
}

TEST_F(FirstToAct, OnAModuleRunsBeforeATestThatUsesItUnderAPatch) {
  const PytestProject repo(
      python, {{"lib/level.py", "import os\nLEVEL = os.environ.get('LEVEL')\n"},
               {"lib/shop.py",
                functions({"get(): from lib import level; return level.LEVEL", "one(): return 1"})},
               {"tests/test_a.py",
                "from lib import shop\n" +
                    functions({"test_imports(): shop.get()",
                               "test_set(monkeypatch): monkeypatch.setenv('LEVEL', 'x'); "
                               "assert shop.one() and not shop.get()"})}});
  repo.edit("lib/shop.py", "return 1", "return 2");
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(std::tuple(run.status, run.passed), std::tuple(0, Keys{"test_imports", "test_set"}));
}

TEST_F(FirstToAct, LeavesAFileByAChildOrByNativeCode) {
  const Strings later{"test_clean(): assert not os.path.exists('out.txt')"};
  for (const char* write : {"os.system('echo >out.txt')", "os.system('mkdir out.txt')",
                            "os.system('echo >.x && mv .x out.txt')",
                            "import sqlite3; sqlite3.connect('out.txt').execute('vacuum')"})
    EXPECT_EQ(first_does(write, "", later).failed, Keys{"test_clean"}) << write;
  EXPECT_EQ(
      first_does("os.system('echo >x && rm x && echo >$(mktemp -d -p ..)/out.txt')", "", later)
          .passed,
      Keys{"test_first"});
}

TEST_F(FirstToAct, RenamesAFileOutsideTheCheckoutForWhoReadsIt) {
  const PytestProject repo = with_bystander(
      python, "",
      "import os\n" +
          functions({"test_saves(): os.system(f'echo {sums.one()} >../new && mv ../new ../saved')",
                     "test_loads(): assert open('../saved').read() == '1\\n'"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_saves", "test_loads"}));
}

TEST_F(FirstToAct, ChangesASettingThatIsKeptOutsidePython) {
  const std::string library = "import csv, sys\n";
  const Strings later{"test_same(): assert shop.sys.getswitchinterval() == 0.005",
                      "test_limit(): assert shop.csv.field_size_limit() > 9"};
  EXPECT_EQ(first_does("shop.sys.setswitchinterval(1)", library, later).failed, Keys{"test_same"});
  EXPECT_EQ(first_does("shop.csv.field_size_limit(9)", library, later).failed, Keys{"test_limit"});
  EXPECT_EQ(
      first_does("shop.sys.setswitchinterval(1); shop.sys.setswitchinterval(0.005)", library, later)
          .passed,
      Keys{"test_first"});
}

}  // namespace
}  // namespace whittle::test
