// Evidence that is older than the base.
#include "base/json.h"
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

// Both tests enter `enabled`, which main then makes true. Only `test_start` goes on to `way`.
Files with_way(const std::string& way, const Files& more) {
  return merged(
      {{"lib/flag.py", functions({"enabled(): return False"})},
       {"lib/engine.py", "from lib.flag import enabled\n" + way +
                             "\ndef start():\n    return way() if enabled() else 41\n"},
       {"tests/test_engine.py",
        "from lib.engine import start\n" + functions({"test_start(): assert start() == 41"})},
       {"tests/test_flag.py",
        "from lib.flag import enabled\n" + functions({"test_flag(): assert enabled() in (0, 1)"})}},
      more);
}

struct Way {
  const char* name;
  std::string code;  // defines `way`, which gives the 41 of `target`
  Files files;
  const char* target = "lib/target.py";
};

const Files kFunction{{"lib/target.py", functions({"value(): return 41"})}};
const Files kClass{{"lib/target.py", R"(class Box:
    def value(self):
        return self.inner()
    def inner(self):
        return 41
)"}};

const std::vector<Way> kWays{
    {"ACall", "from lib.target import value\ndef way(): return value()", kFunction},
    {"AnAttribute", "import lib.target as t\ndef way(): return t.value()", kFunction},
    {"AConstant", "from lib.target import N\ndef way(): return N", {{"lib/target.py", "N = 41\n"}}},
    {"ATable", "from lib.target import value\nT = {'a': value}\ndef way(): return T['a']()",
     kFunction},
    {"AMethod", "from lib.target import Box\ndef way(): return Box().value()", kClass},
    {"AComputedMethod",
     "from lib.target import Box\ndef way(): return Box().get('val')",
     {{"lib/target.py", R"(class Box:
    def get(self, name):
        return getattr(self, name + 'ue')()
    def other(self):
        return self.value()
    def value(self):
        return 41
)"}}},
    {"AMethodThatOthersFindByAComputedName",
     "from lib.target import Box\ndef way(): return getattr(Box(), 'val' + 'ue')()",
     {{"lib/target.py",
       "class Box:\n    def value(self):\n        return 41\ndef other(x): return x.value()\n"}}},
    {"AnOperator",
     "from lib.target import Box\ndef way(): return len(Box())",
     {{"lib/target.py", "class Box:\n    def __len__(self):\n        return 41\n"}}},
    {"ALibrarysCallback",
     "import json\nfrom lib.target import Writer\ndef way(): return int(json.dumps({1}, "
     "cls=Writer))",
     {{"lib/target.py",
       "import json\nclass Writer(json.JSONEncoder):\n    def default(self, o):\n        return "
       "41\n"
       "def other(x): return x.default\n"}}},
    {"AComputedAttribute",
     "from lib import target\ndef way(): return getattr(target, 'val' + 'ue')()", kFunction},
    {"ALateImport", "def way():\n    from lib.target import value\n    return value()", kFunction},
    {"AChainOfUnloadedModules", "def way():\n    from .middle import call\n    return call()",
     merged(kFunction,
            {{"lib/middle.py", "from . import target\ndef call(): return target.value()\n"}})},
    {"AModuleInATable",
     "import importlib\nT = {'a': 'lib.target:value'}\ndef way():\n    m, f = T['a'].split(':')\n"
     "    return getattr(importlib.import_module(m), f)()",
     kFunction},
    {"AComputedModule",
     "import importlib\ndef way(name='tar' + 'get'): return "
     "importlib.import_module(f'lib.kinds.{name}').value()",
     {{"lib/kinds/__init__.py", ""}, {"lib/kinds/target.py", functions({"value(): return 41"})}},
     "lib/kinds/target.py"},
    {"ARegistry",
     "import lib.target\nfrom lib.known import KNOWN\ndef way(): return KNOWN[0]()",
     {{"lib/known.py", "KNOWN = []\n" + functions({"keep(f): KNOWN.append(f); return f"})},
      {"lib/target.py", "from lib.known import keep\n@keep\ndef value():\n    return 41\n"}}},
    {"ASubclass",
     "import lib.target\nfrom lib.base import Base\ndef way(): return "
     "len(Base.__subclasses__()[0]())",
     {{"lib/base.py", "class Base: pass\n"},
      {"lib/target.py",
       "from lib.base import Base\nclass Box(Base):\n    def __len__(self):\n        return "
       "41\n"}}},
    {"AScript",
     "import subprocess, sys\ndef way(): return int(subprocess.check_output([sys.executable, "
     "'tools/say.py']))",
     {{"tools/say.py", "print(41)\n"}},
     "tools/say.py"},
    {"ADataFile",
     "import json\ndef way(): return json.load(open('tests/data/n.json'))",
     {{"tests/data/n.json", "41\n"}},
     "tests/data/n.json"},
};

class DriftedTest : public PythonTest, public testing::WithParamInterface<size_t> {};

TEST_P(DriftedTest, RunsForWhatItCouldNowReachAndNoOtherDoes) {
  const Way& way = kWays[GetParam()];
  PytestProject repo(python, with_way(way.code, way.files));
  repo.base = repo.edit("lib/flag.py", "False", "True");
  ASSERT_EQ(repo.tally(repo.command).status, 0);
  repo.edit(way.target, "41", "42");
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(std::pair(run.failed, run.passed), std::pair(Keys{"test_start"}, Keys{})) << run.output;
}

INSTANTIATE_TEST_SUITE_P(Through, DriftedTest, testing::Range<size_t>(0, kWays.size()),
                         [](const auto& info) { return kWays[info.param].name; });

class Drift : public PythonTest {};

const Files kThreeFunctions{
    {"lib/calc.py", functions({"add(): return 1", "mul(): return 2", "rest(): return 3"})},
    {"tests/test_calc.py",
     "from lib import calc\n" +
         functions({"test_add(): assert calc.add() == 1", "test_mul(): assert calc.mul() == 2",
                    "test_rest(): assert calc.rest() == 3"})}};
const Files kLenient{{".whittle.yaml", "tests: true\nevidence: {drift: lenient}\n"}};

TEST_F(Drift, ANewTestOfMainStartsItsStep) {
  for (const Files& mode : {Files{}, kLenient}) {
    PytestProject repo(python, merged(merged(kThreeFunctions, mode), kFunction));
    repo.base =
        repo.commit({{"tests/test_new.py", "from lib.target import value\n" +
                                               functions({"test_new(): assert value() == 41"})}});
    EXPECT_EQ(repo.runs_for("lib/aside.py", "text.lower()", "text.lower()  # why"), Keys{});
    repo.edit("lib/target.py", "41", "42");
    EXPECT_EQ(repo.build().failed, Keys{"test_new"});
  }
}

// Main's drift, after which `test_use` fails once the 41 of `target` is 42.
struct Move {
  const char* name;
  Files recorded;
  Files drift;
  const char* target;
};

Files with_use(const std::string& imports, const std::string& value, const Files& more) {
  return merged({{"tests/test_use.py",
                  imports + "\n" + functions({"test_use(): assert " + value + " == 41"})}},
                more);
}

const std::string kValue = functions({"value(): return 41"});
const std::string kKeep =
    "KNOWN = []\n" + functions({"keep(f): KNOWN.append(f); return f",
                                "last(): return KNOWN[-1]() if KNOWN else 41"});

Files after_test_a(const std::string& test) {
  return with_use(
      "from lib import state\nfrom lib.target import value", "(value() if state.ON else 41)",
      merged(
          kFunction,
          {{"tests/test_a.py", test},
           {"lib/state.py",
            "ON = []\ndef switch_on():\n    alias = ON\n    alias.append(1)\n    return True\n"}}));
}

const std::vector<Move> kMoves{
    {"AModuleBecomesAPackage",
     with_use("from lib.target import value", "value()", kFunction),
     {{"lib/target.py", std::nullopt}, {"lib/target/__init__.py", kValue}},
     "lib/target/__init__.py"},
    {"ARegistryGainsAnEntry",
     with_use("import lib.target\nfrom lib.known import last", "last()",
              {{"lib/known.py", kKeep}, {"lib/target.py", ""}}),
     {{"lib/target.py", "from lib.known import keep\n@keep\n" + kValue}},
     "lib/target.py"},
    {"AListedFolderGainsAFile",
     with_use("import glob, json, pkgutil",
              "max(pkgutil.resolve_name(json.load(open(p)))() for p in glob.glob('cases/*'))",
              {{"cases/a.json", "\"lib.first:value\""},
               {"lib/first.py", kValue},
               {"lib/target.py", kValue}}),
     {{"cases/b.json", "\"lib.target:value\""}},
     "lib/target.py"},
    {"AConstantPicksAnotherFile",
     with_use("import runpy\nfrom lib.name import NAME",
              "runpy.run_path('lib/' + NAME + '.py')['value']()",
              {{"lib/name.py", "NAME = 'fir' + 'st'\n"},
               {"lib/first.py", kValue},
               {"lib/target.py", kValue}}),
     {{"lib/name.py", "NAME = 'tar' + 'get'\n"}},
     "lib/target.py"},
    {"AnEarlierTestSetsAVariable",
     with_use(
         "import os\nfrom lib.target import value", "(value() if os.environ.get('ON') else 41)",
         merged(kFunction, {{"tests/test_a.py", "import os\n" + functions({"test_a(): pass"})}})),
     {{"tests/test_a.py", "import os\n" + functions({"test_a(): os.environ['ON'] = '1'"})}},
     "lib/target.py"},
    {"AnEarlierTestCallsWhatSetsState",
     after_test_a("from lib import state\ndef test_a(): pass\n"),
     {{"tests/test_a.py", "from lib import state\ndef test_a(): assert state.switch_on()\n"}},
     "lib/target.py"},
    {"AnEarlierTestTakesAnOldBranchThatSetsState",
     merged(after_test_a("from lib import flag, state\n"
                         "def test_a(): assert not flag.enabled() or state.switch_on()\n"),
            {{"lib/flag.py", functions({"enabled(): return False"})}}),
     {{"lib/flag.py", functions({"enabled(): return True"})}},
     "lib/target.py"},
};

class DriftOfMain : public PythonTest, public testing::WithParamInterface<size_t> {};

TEST_P(DriftOfMain, DoesNotHideAFailure) {
  const Move& move = kMoves[GetParam()];
  PytestProject repo(python, move.recorded);
  repo.base = repo.commit(move.drift);
  ASSERT_EQ(repo.tally(repo.command).status, 0);
  repo.edit(move.target, "41", "42");
  EXPECT_EQ(repo.build().failed, Keys{"test_use"});
}

INSTANTIATE_TEST_SUITE_P(Where, DriftOfMain, testing::Range<size_t>(0, kMoves.size()),
                         [](const auto& info) { return kMoves[info.param].name; });

TEST_F(Drift, ATestRunsIfItLosesAWriteThatItHasComeToNeed) {
  const auto tests = [](const std::string& first, const std::string& use) {
    return Files{
        {"tests/test_rows.py",
         "from lib import state\n" + functions({"test_a(): " + first, "test_use(): " + use})}};
  };
  PytestProject repo(
      python, merged(tests("pass", "pass"),
                     {{"lib/state.py", "ROWS = []\n" + functions({"add(): ROWS.append(1)"})}}));
  repo.base = repo.commit(tests("state.add()", "assert state.ROWS"));
  for (const auto& [path, write] :
       {std::pair("tests/test_rows.py", "state.add()"), {"lib/state.py", "ROWS.append(1)"}}) {
    repo.edit(path, write, "pass");
    EXPECT_EQ(repo.build().failed, Keys{"test_use"}) << path;
    repo.must("git reset -q --hard HEAD^");
  }
}

TEST_F(Drift, ANewTestFileInAFolderThatPytestNeverListsSelectsNothing) {
  const PytestProject repo(python, merged(kThreeFunctions, {{"bench/run.py", ""}}), "PYTEST tests");
  EXPECT_EQ(repo.selects({{"bench/speed_test.py", "import sys\nsys.path.insert(0, 'x')\n"}}),
            Keys{});
}

TEST_F(Drift, LenientFollowsWhatWasAddedThroughNewCodeAndNoOldBranch) {
  const std::string old_branch = "return 2 if True else add()";
  for (const bool lenient : {false, true}) {
    PytestProject repo(python, merged(kThreeFunctions, lenient ? kLenient : Files{}));
    repo.edit("lib/calc.py", "return 2", old_branch);
    repo.merge();
    repo.edit("lib/calc.py", "if True", "if 1");
    repo.commit(
        {{"lib/new.py", "import lib.calc\n" + functions({"one(): return lib.calc.add()"})}});
    repo.base =
        repo.edit("lib/calc.py", "return 3", "from lib.new import one\n    return one() + 2");
    const Keys always{"test_add", "test_rest"};
    EXPECT_EQ(repo.selects("lib/calc.py", "return 1", "return 0"),
              lenient ? always : (Keys{"test_add", "test_mul", "test_rest"}));
  }
}

TEST_F(Drift, LenientFallsBackOnStrictForCodeThatNoTestEntered) {
  PytestProject repo(python, merged(with_way(kWays[0].code, kFunction), kLenient));
  repo.base = repo.edit("lib/flag.py", "False", "True");
  EXPECT_EQ(repo.selects("lib/target.py", "41", "42"), Keys{"test_start"});
}

TEST_F(Drift, AFullRunReportsAPredictionThatMissed) {
  const Files direct{{"tests/test_value.py", "from lib.target import value\n" +
                                                 functions({"test_value(): assert value() > 0"})}};
  for (const bool lenient : {false, true}) {
    PytestProject repo(python, merged(with_way(kWays[0].code, merged(kFunction, direct)),
                                      lenient ? kLenient : Files{}));
    repo.edit("lib/flag.py", "False", "True");
    const std::string culprit = repo.edit("lib/target.py", "41", "42").substr(0, 12);
    repo.commit({{"README.md", "later"}});
    const std::string said = repo.merge("--run-all").output;
    EXPECT_EQ(contains(said, "test_start failed after " + culprit), lenient) << said;
  }
}

TEST_F(Drift, ABuildFileDoesNotVoidARecording) {
  PytestProject repo(
      python, merged(kThreeFunctions, {{"requirements.txt", "a==1\n"}, {"CMakeLists.txt", ""}}));
  repo.base = repo.commit({{"requirements.txt", "a==2\n"}, {"CMakeLists.txt", "project(x)\n"}});
  EXPECT_EQ(repo.selects("lib/calc.py", "return 1", "return 0"), Keys{"test_add"});
}

TEST_F(Drift, ARecordedBuildRunsAllThatHasDrifted) {
  PytestProject repo(python, kThreeFunctions);
  repo.base = repo.edit("lib/calc.py", "return 2", "return 1 + 1");
  repo.edit("lib/calc.py", "return 1\n", "return 0 + 1\n");
  EXPECT_EQ(repo.build().passed, Keys{"test_add"});
  EXPECT_EQ(repo.merge("--record").passed, (Keys{"test_add", "test_mul"}));
}

TEST_F(Drift, TryEstimatesBothModes) {
  const Sandbox repo(
      merged(kThreeFunctions, {{"lib/__init__.py", ""}, {"pytest.ini", "[pytest]\n"}}));
  repo.edit("lib/calc.py", "return 2", "return 2 if True else add()");
  for (const char* condition : {"if 1", "if 2"}) {
    repo.must(std::string("sed -i 's/if [^ ]* else/") + condition + " else/' lib/calc.py");
    repo.commit();
  }
  repo.edit("lib/calc.py", "return 1", "return 0 + 1");
  const Json found = parse_json(
      repo.must("whittle try --commits 2 --every 2 --format json -- " + python + "-m pytest"));
  const Json& old = found.at("old_evidence");
  EXPECT_GT(old.at("strict_time_share"), found.at("time_share"));
  EXPECT_EQ(old.at("lenient_time_share"), found.at("time_share"));
}

TEST_F(Drift, ALostImportCountsOnlyForWhoHasComeToTakeItFromThere) {
  const auto module = [](const std::string& import, const std::string& value) {
    return import + "\n" + functions({"value(): return " + value});
  };
  const Files lib{
      {"lib/target.py", "import os\n"},
      {"lib/own.py", module("import os", "1")},
      {"lib/taker.py", module("from lib import target", "1")},
      {"lib/importer.py", module("", "1")},
      {"tests/test_lib.py",
       "from lib import importer, own, taker\n" +
           functions({"test_own(): assert own.value()", "test_taker(): assert taker.value()",
                      "test_importer(): assert importer.value()"})}};
  PytestProject repo(python, merged(lib, kLenient));
  repo.base = repo.commit(
      {{"lib/own.py", module("import os", "os.sep")},
       {"lib/taker.py", module("from lib import target", "target.os.sep")},
       {"lib/importer.py", "def value():\n    from lib.target import os\n    return os.sep\n"}});
  repo.edit("lib/target.py", "import os", "");
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(run.failed, (Keys{"test_importer", "test_taker"})) << run.output;
  EXPECT_EQ(run.passed, Keys{}) << run.output;
}

TEST_F(Drift, ASlowBuildThatEndsLastIsNotLost) {
  const std::string run = "PYTHONPATH=. " + python + "-B -c ";
  const Commands steps{{"quick", run + "\"import lib.calc as c; c.add()\""},
                       {"slow", run + "\"import lib.calc as c; c.mul()\""}};
  Recorded repo(steps, merged(kThreeFunctions, {{"lib/__init__.py", ""}, {"README.md", ""}}));
  repo.record_all();
  const std::string night = repo.edit("lib/calc.py", "return 2", "return 1 + 1");
  repo.record("slow", steps.at("slow"));
  repo.must("mv ../recordings ../night");
  for (const char* text : {"1", "2"}) {
    repo.base = repo.commit({{"README.md", text}});
    repo.record("quick", steps.at("quick"));
    const std::string said = repo.collect();
    EXPECT_EQ(contains(said, "drifted since"), text[0] == '1') << said;
    if (text[0] == '1') repo.must("whittle collect --evidence ../evidence ../night");
  }
  EXPECT_TRUE(contains(repo.collect(), "carried forward from " + night.substr(0, 12)));
}

TEST_F(Drift, OneImporterShowsThatATableStillLoads) {
  Commands steps;
  Files files{{"lib/__init__.py", ""},
              {".whittle.yaml", "tests: true\n"},
              {"conftest.py", "import lib.table\n"},
              {"lib/table.py", R"(from dataclasses import dataclass
@dataclass
class Row:
    name: str
def make(name):
    return name
ROWS = [Row('a')]
)"}};
  for (const std::string key : {"a", "b", "c"}) {
    steps[key] = python + "-B -m pytest -p no:cacheprovider tests/test_" + key + ".py";
    files["tests/test_" + key + ".py"] = functions({"test_it(): pass"});
  }
  Recorded repo(steps, files);
  const auto record = [&] {
    for (const auto& [key, command] : steps) repo.record(key, command, "--tests");
    repo.collect();
  };
  record();
  EXPECT_EQ(repo.runs_for("lib/table.py", "Row('a')", "Row('a'), Row()"), Keys{"a"});
  EXPECT_EQ(repo.runs_for("lib/table.py", "Row('a')", "Row(make('a'))"), (Keys{"a", "b", "c"}));
  // Only some steps may take a warning for an error, or let the import's error through.
  EXPECT_EQ(repo.runs_for("lib/table.py", "'a'", R"('\d')"), (Keys{"a", "b", "c"}));
  repo.base =
      repo.commit({{"conftest.py", "try:\n    import lib.table\nexcept TypeError:\n    pass\n"}});
  record();
  EXPECT_EQ(repo.runs_for("lib/table.py", "Row('a')", "Row('a'), Row()"), (Keys{"a", "b", "c"}));
}

}  // namespace
}  // namespace whittle::test
