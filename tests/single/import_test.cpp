// Which tests an edit of code that runs at import selects.
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

using AtImport = PythonTest;

constexpr const char* kLibrary = R"(import dataclasses
import re

LIMIT = 3
DOUBLE = LIMIT * 2
WORD = re.compile("a+")
FILTERS = {}
if LIMIT > 2:
    MODE = "wide"
else:
    MODE = "narrow"

def register(name):
    def keep(function):
        FILTERS[name] = function
        return function
    return keep

@register("up")
def up(text):
    return text.upper()

@dataclasses.dataclass
class Point:
    x: int = 0

def plain(a, b=1):
    """Adds."""
    return a + b

TABLE = {"plain": plain}
)";

const std::string kTests =
    "import pytest\nfrom lib import core\nROWS = [1, 2]\n" +
    functions({"test_limit(): assert core.LIMIT", "test_double(): assert core.DOUBLE",
               "test_mode(): assert core.MODE", "test_word(): assert core.WORD",
               "test_filters(): assert list(core.FILTERS)", "test_point(): core.Point()",
               "test_call(): core.TABLE['plain'](1)", "test_table(): assert core.TABLE",
               "test_misuse(): pytest.raises(TypeError, core.TABLE['pl' + 'ain'.lower()])",
               "test_doc(): assert [f.__doc__ for f in core.TABLE.values()]",
               "@pytest.mark.parametrize('row', ROWS, ids='ab')\ntest_rows(row): pass"});

TEST_F(AtImport, ASignatureSelectsWhoReadsItWithoutACall) {
  const PytestProject repo(
      python,
      {{"lib/core.py", "import typing\nSIZE: int = 1\n" +
                           functions({"tool(x: int = 1, *, y=2): pass",
                                      "describe(f): return typing.get_type_hints(f)"})},
       {"tests/test_core.py",
        "import inspect\nfrom lib.core import describe, tool\n" +
            functions({"test_hints(): describe(tool)", "test_own(): tool.__annotations__",
                       "test_defaults(): tool.__defaults__",
                       "test_named(): getattr(tool, '__kwdefaults__')",
                       "test_inspect(): inspect.get_annotations(tool)",
                       "test_other(): describe(describe)", "test_name(): tool.__name__"})}});
  EXPECT_EQ(repo.selects("lib/core.py", "x: int = 1", "x=3"),
            (Keys{"test_hints", "test_own", "test_defaults", "test_named", "test_inspect"}));
}

TEST_F(AtImport, ASignatureThatWasReadAtImportSelectsWhoUsesTheValue) {
  for (const std::string value : {"tool.__annotations__", "(lambda f: f.__annotations__)(tool)"}) {
    const PytestProject repo(
        python, {{"lib/core.py", "def tool(x: int): pass\nHINTS = " + value + "\n"},
                 {"tests/test_core.py",
                  "from lib import core\n" + functions({"test_hints(): assert core.HINTS"})}});
    EXPECT_TRUE(repo.selects("lib/core.py", "x: int", "x").contains("test_hints")) << value;
  }
}

TEST_F(AtImport, AStatementTouchesTheNamesThatItBindsAndTheStateThatItWrites) {
  const PytestProject repo(python, {{"lib/core.py", kLibrary}, {"tests/test_core.py", kTests}});
  const auto edit = [&](const char* from, const char* to) {
    return repo.selects("lib/core.py", from, to);
  };
  EXPECT_EQ(edit("LIMIT = 3", "LIMIT = 4"), (Keys{"test_limit", "test_double", "test_mode"}));
  EXPECT_EQ(edit("a+", "b+"), Keys{"test_word"});
  EXPECT_EQ(edit("int = 0", "int = 1"), Keys{"test_point"});
  EXPECT_EQ(edit("def plain", "@register('down')\ndef down(text): pass\ndef plain"),
            Keys{"test_filters"});
  EXPECT_EQ(edit("import re", "import re\nfrom typing import Protocol\nimport sqlite3"), Keys{});
  EXPECT_EQ(edit("a, b=1", "a=0, b=1"), (Keys{"test_call", "test_misuse"}));
  EXPECT_EQ(edit("Adds.", "Sums."), Keys{"test_doc"});
  EXPECT_EQ(edit("TABLE =", "if __name__ == '__main__':\n    re.purge().x()\nTABLE ="), Keys{});
  for (const char* statement : {"import os; os.chdir('..')", "import os; os.environ['A'] = 'b'",
                                "import coverage", "import os; os.umask(0)"})
    EXPECT_EQ(edit("TABLE =", (std::string(statement) + "\nTABLE =").c_str()), repo.first.passed)
        << statement;

  // Only the job can see what these do.
  for (const char* statement :
       {"globals()['LI' + 'MIT'.upper()] = 9", "import logging; logging.getLogger().setLevel(1)",
        "import os\ndef f(): os.umask(0)\nX = f()"}) {
    repo.edit("lib/core.py", "TABLE =", std::string(statement) + "\nTABLE =");
    EXPECT_EQ(repo.build().passed, repo.first.passed) << statement;
    repo.must("git reset -q --hard HEAD^");
  }

  const auto in_tests = [&](const char* from, const char* to) {
    return repo.selects("tests/test_core.py", from, to);
  };
  EXPECT_EQ(in_tests("[1, 2]", "[1, 3]"), (Keys{"test_rows[a]", "test_rows[b]"}));
  EXPECT_EQ(in_tests("def test_word", "def test_new(): pass\ndef test_word"), Keys{});
  Keys of_file = repo.first.passed;
  of_file.erase("test_aside");
  EXPECT_EQ(in_tests("ROWS =", "pytestmark = pytest.mark.filterwarnings('error')\nROWS ="),
            of_file);
  EXPECT_EQ(repo.selects({{"tests/test_new.py", "import pytest\ndef test_new(): pass\n"}}), Keys{});
  EXPECT_EQ(repo.selects({{"tests/test_new.py", "import os\nos.environ['A'] = 'b'\n"}}),
            repo.first.passed);
  EXPECT_EQ(repo.selects({{"tests/new/conftest.py", ""}}), repo.first.passed);
}

TEST_F(AtImport, ADocstringIsNotReadByTheCopiesThatUnittestMakes) {
  const PytestProject repo(python, {{"tests/test_a.py", R"(import unittest.mock
class A(unittest.TestCase):
    def test_plain(self):
        "Plain."
        unittest.mock.create_autospec(len)
    def test_told(self):
        "Told."
        assert self.shortDescription()
)"}});
  EXPECT_EQ(repo.selects("tests/test_a.py", "Plain.", "Other."), Keys{"test_told"});
  EXPECT_EQ(repo.selects("tests/test_a.py", "Told.", ""), Keys{"test_told"});
}

TEST_F(AtImport, ACallThatTheUserListsAsPureTouchesNoTest) {
  const PytestProject repo(python, {{".whittle.yaml", "{tests: true, pure: [socket.gethostname]}"},
                                    {"lib/core.py", "import socket\n"},
                                    {"tests/test_core.py", "import lib.core\n"}});
  EXPECT_EQ(repo.selects("lib/core.py", "\n", "\nsocket.gethostname()\n"), Keys{});
  EXPECT_EQ(repo.selects("lib/core.py", "\n", "\nsocket.setdefaulttimeout(1)\n"),
            Keys{"test_aside"});
}

TEST_F(AtImport, AnErrorShowsInTheCollectionUnlessSomethingHidesIt) {
  const PytestProject repo(
      python,
      {{"lib/fast.py", "A = 1\n"},
       {"lib/plain.py", "B = 1\n"},
       {"lib/inner.py", "import lib.fast\n"},
       {"lib/pick.py",
        "try:\n    import lib.inner\n    FAST = True\nexcept Exception:\n    FAST = False\n"},
       {"tests/test_pick.py",
        "from lib.pick import FAST\n" + functions({"test_fast(): assert FAST"})},
       {"tests/test_plain.py", "import lib.plain\n" + functions({"test_plain(): pass"})}},
      "PYTEST --continue-on-collection-errors");
  repo.edit("lib/plain.py", "B", "assert 0\nB");
  const PytestProject::Run shown = repo.build();
  EXPECT_EQ(shown.failed, Keys{"tests/test_plain.py"});
  EXPECT_EQ(shown.passed, Keys{});
  repo.must("git reset -q --hard HEAD^");
  repo.edit("lib/fast.py", "A", "assert 0\nA");
  const PytestProject::Run hidden = repo.build();
  EXPECT_EQ(hidden.failed, Keys{"test_fast"});
  EXPECT_TRUE(contains(hidden.output, "lib.fast, could not be imported")) << hidden.output;
}

TEST_F(AtImport, APackageThatPytestSearchesIsNoFileOfTests) {
  const PytestProject repo(
      python,
      {{"lib/core/__init__.py", "SIZE = 1\n"},
       {"tests/__init__.py", "import os\n"},
       {"tests/test_core.py",
        "import lib.core, os\n" + functions({"test_size(): assert lib.core.SIZE == 1",
                                             "test_mode(): assert 'MODE' not in os.environ"})}});
  EXPECT_EQ(repo.selects("lib/core/__init__.py", "1", "2"), Keys{"test_size"});
  repo.edit("tests/__init__.py", "\n",
            "\n" + functions({"setup_module(): os.environ['MODE'] = '1'"}));
  EXPECT_EQ(repo.build().failed, Keys{"test_mode"});
}

TEST_F(AtImport, AnErrorThatTheRecordingHadTooRunsNoMore) {
  const PytestProject repo(python, {{"lib/extra/__init__.py", "import absent\n"},
                                    {"lib/core/__init__.py", "A = 1\n"},
                                    {"tests/test_core.py", R"(import lib.core
try:
    import lib.extra
except ImportError:
    pass
def test_core(): assert lib.core.A
)"}});
  repo.edit("lib/core/__init__.py", "1", "int('2')");
  repo.commit({{"tests/test_new.py", "import pytest\npytest.importorskip('absent')\n"}});
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(run.passed, Keys{"test_core"}) << run.output;
}

TEST_F(AtImport, AHiddenErrorThatIsMendedCountsForWhoeverHidIt) {
  const PytestProject repo(python,
                           {{"lib/names.py", functions({"ready(): return False"})},
                            {"lib/spelt.py", "from math import sqr\n"},
                            {"lib/named.py", "from lib.names import absent\n"},
                            {"lib/asked.py", "from lib.names import ready\nassert ready()\n"},
                            {"lib/inner.py", "import lib.spelt\n"},
                            {"tests/test_hide.py", R"(import importlib
def loads(name):
    try:
        return importlib.import_module(name)
    except Exception:
        return None
SPELT = loads('lib.inner')
NAMED = loads('lib.named')
ASKED = loads('lib.asked')
def test_spelt(): assert not SPELT
def test_named(): assert not NAMED
def test_asked(): assert not ASKED
)"}});
  const auto fails = [&](const char* path, const char* from, const char* to) {
    repo.edit(path, from, to);
    const PytestProject::Run run = repo.build();
    repo.must("git reset -q --hard HEAD^");
    return run.failed;
  };
  EXPECT_EQ(fails("lib/spelt.py", "sqr", "sqrt"), Keys{"test_spelt"});
  EXPECT_EQ(fails("lib/spelt.py", "from math import sqr", ""), Keys{"test_spelt"});
  EXPECT_EQ(fails("lib/names.py", "def", "absent = 1\ndef"), Keys{"test_named"});
  EXPECT_EQ(fails("lib/names.py", "False", "True"), Keys{"test_asked"});
}

TEST_F(AtImport, AHiddenErrorThatIsMendedStartsAStepWithNoRunner) {
  const std::string run = python + "-B main.py";
  Recorded repo(
      {{"a", run}},
      {{"fast.py", "from math import sqr\n"},
       {"fine.py", "from math import sqrt\n"},
       {"main.py", "import fine\ntry:\n    import fast\nexcept ImportError:\n    pass\n"}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for("fast.py", "from math import sqr", ""), Keys{"a"});
  EXPECT_EQ(repo.runs_for("fine.py", "from math import sqrt", ""), Keys{});
}

TEST_F(AtImport, AModuleThatIsNoLongerImportedTakesItsSubclassesAway) {
  const PytestProject repo(
      python,
      {{"lib/__init__.py", "from . import base, plugin\n"},
       {"lib/base.py", "class Base: pass\n" + functions({"kinds(): return Base.__subclasses__()"})},
       {"lib/plugin.py", "from .base import Base\nclass Kind(Base): pass\n"},
       {"tests/test_kinds.py",
        "from lib.base import kinds\n" + functions({"test_kinds(): assert kinds()"})}});
  EXPECT_EQ(repo.selects("lib/__init__.py", ", plugin", ""), Keys{"test_kinds"});
}

TEST_F(AtImport, AnErrorThatOnlyOneTestProvokedIsNewElsewhere) {
  const PytestProject repo(
      python,
      {{"lib/fast.py", "import os\nif os.environ.get('OFF'):\n    raise ImportError('off')\n"},
       {"lib/inner.py", "import lib.fast\n"},
       {"lib/pick.py",
        "try:\n    import lib.inner\n    FAST = True\nexcept Exception:\n    FAST = False\n"},
       {"tests/test_pick.py",
        "from lib.pick import FAST\n" + functions({"test_fast(): assert FAST"})},
       {"tests/test_provoke.py", R"(import importlib, sys, pytest
def test_off(monkeypatch):
    monkeypatch.setenv('OFF', '1')
    monkeypatch.delitem(sys.modules, 'lib.fast', raising=False)
    with pytest.raises(ImportError):
        importlib.import_module('lib.fast')
)"}});
  repo.edit("lib/fast.py", "if os", "if 1 or os");
  EXPECT_EQ(repo.build().failed, Keys{"test_fast"});
}

TEST_F(AtImport, ATestThatGetsAnotherFixtureOrBodyRuns) {
  const PytestProject repo(
      python,
      {{"tests/conftest.py", "import pytest\n" + functions({"@pytest.fixture\nvalue(): return 1"})},
       {"tests/test_a.py",
        "import pytest\nclass TestA:\n    n = 1\n    def test_n(self): assert self.n\nclass "
        "TestB(TestA):\n    n = 2\n" +
            functions({"test_value(value): assert value"})}});
  const auto fails = [&](const char* path, const char* from, const char* to) {
    repo.edit(path, from, to);
    const PytestProject::Run run = repo.build();
    repo.must("git reset -q --hard HEAD^");
    EXPECT_FALSE(run.passed.contains("test_aside")) << to;
    return run.failed;
  };
  EXPECT_EQ(fails("tests/test_a.py", "n = 2", "n = 0"), Keys{"test_n"});
  EXPECT_EQ(fails("tests/test_a.py", "n = 2", "n = 2\n    def test_n(self): assert 0"),
            Keys{"test_n"});
  EXPECT_EQ(fails("tests/test_a.py", "def test_value",
                  "@pytest.fixture(name='value')\ndef other(): return 0\ndef test_value"),
            Keys{"test_value"});
  EXPECT_EQ(
      fails("tests/test_a.py", "def test_value", "def setup_function(): assert 0\ndef test_value"),
      Keys{"test_value"});
  EXPECT_EQ(repo.selects("tests/conftest.py", "@", "def pytest_runtest_call(): pass\n@"),
            repo.first.passed);
}

constexpr const char* kIndirect = R"(import abc
import argparse
import bisect
import itertools
import logging

GROWN = []
TABLE = {}
def put(table, value): table["k"] = value
def fill(value): put(TABLE, value)
fill(10)

SHARED = {}
same = SHARED
same["k"] = 11

BUCKETS = {"x": []}
def sort(value):
    bucket = BUCKETS["x"]
    bucket.append(value)
sort(12)

class Node:
    def __init__(self, parent=None):
        self.children = []
        if parent: parent.children.append(self)
ROOT = Node()
LEAF = Node(ROOT)

def make():
    kept = []
    def keep(value): kept.append(value)
    return keep, lambda: kept
keep, show = make()
keep(13)

ids = itertools.count()
FIRST = next(ids)
SECOND = next(ids)

class Base(abc.ABC):
    options = {}
class Derived(Base): pass
Derived.options["k"] = 14
Base.register(int)

log = logging.getLogger("lib")
log.level = 15
def logger(level):
    found = logging.getLogger("lib.part")
    found.setLevel(level)
    return found
part = logger(16)

LISTS = {"x": []}
def add(value):
    LISTS.get("x").append(value)
add(18)

PARSER = argparse.ArgumentParser()
def option(value):
    PARSER.add_argument("--n", default=value)
option(19)

RANKED = []
def rank(value):
    bisect.insort(RANKED, value)
rank(20)
)";

TEST_F(AtImport, AWriteReachesTheObjectBehindAParameterOrAnAlias) {
  const PytestProject repo(
      python,
      {{"lib/core.py", kIndirect},
       {"lib/more.py", "from lib.core import GROWN\nGROWN += [17]\n"},
       {"tests/test_core.py",
        "from lib import core, more\n" +
            functions({"test_table(): assert core.TABLE", "test_shared(): assert core.SHARED",
                       "test_buckets(): assert core.BUCKETS", "test_root(): assert core.ROOT",
                       "test_show(): assert core.show()", "test_second(): assert core.SECOND",
                       "test_leaf(): assert core.LEAF", "test_first(): core.FIRST",
                       "test_lists(): assert core.LISTS", "test_parser(): assert core.PARSER",
                       "test_ranked(): assert core.RANKED", "test_base(): assert core.Base",
                       "test_grown(): assert core.GROWN"})}});
  const auto edit = [&](const char* from, const char* to) {
    return repo.selects("lib/core.py", from, to);
  };
  EXPECT_EQ(edit("10", "0"), Keys{"test_table"});
  EXPECT_EQ(edit("11", "0"), Keys{"test_shared"});
  EXPECT_EQ(edit("12", "0"), Keys{"test_buckets"});
  EXPECT_EQ(edit("Node(ROOT)", "Node()"), (Keys{"test_root", "test_leaf"}));
  EXPECT_EQ(edit("13", "0"), Keys{"test_show"});
  EXPECT_EQ(edit("FIRST = next(ids)", "FIRST = 0"), (Keys{"test_first", "test_second"}));
  EXPECT_EQ(edit("14", "0"), Keys{"test_base"});
  EXPECT_EQ(edit("(int)", "(str)"), Keys{"test_base"});
  EXPECT_EQ(edit("15", "0"), repo.first.passed);
  EXPECT_EQ(edit("16", "0"), repo.first.passed);
  EXPECT_EQ(edit("18", "0"), Keys{"test_lists"});
  EXPECT_EQ(edit("19", "0"), Keys{"test_parser"});
  EXPECT_EQ(edit("20", "0"), Keys{"test_ranked"});
  EXPECT_EQ(repo.selects("lib/more.py", "17", "0"), Keys{"test_grown"});
}

TEST_F(AtImport, PyprojectTouchesByKey) {
  const PytestProject repo(
      python,
      {{"pytest.ini", std::nullopt},
       {"pyproject.toml",
        "[project]\nname = 'My-Lib'\nversion = '1'\ndependencies = ['a']\n[tool.ruff]\nline-length "
        "= 80\n[tool.pytest.ini_options]\nminversion = '6'\n"},
       {"site/my_lib-1.dist-info/METADATA", "Name: My-Lib\nVersion: 1\n"},
       {"tests/test_a.py",
        "import importlib.metadata as m\n" +
            functions(
                {"test_version(): assert m.Distribution.at('site/my_lib-1.dist-info').version",
                 "test_reads(): open('pyproject.toml').read()"})}});
  const auto edit = [&](const char* from, const char* to) {
    return repo.selects("pyproject.toml", from, to);
  };
  EXPECT_EQ(edit("80", "90"), Keys{"test_reads"});
  EXPECT_EQ(edit("80", "80\nby = \"\"\"\\\né\"\"\""), Keys{"test_reads"});
  EXPECT_EQ(edit("'1'", "'2'"), (Keys{"test_reads", "test_version"}));
  EXPECT_EQ(edit("'a'", "'b'"), (Keys{"test_reads", "test_version"}));
  for (const auto& [from, to] : {std::pair("'a'", "'pluggy'"),
                                 {"'6'", "'7'"},
                                 {"= 80", "= "},
                                 {"tool.ruff", "tool.hatch"},
                                 // Python refuses a byte-order mark, and what is not UTF-8.
                                 {"[project]", "\xEF\xBB\xBF[project]"},
                                 {"80", "80 # \xE9"}})
    EXPECT_EQ(edit(from, to), repo.first.passed) << to;
}

}  // namespace
}  // namespace whittle::test
