// What a single test reaches.
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

using Reaches = PythonTest;

const std::string kPrices = functions({"load(): return {'tea': 2}", "other(): return 1"});

TEST_F(Reaches, ItsFunctionsFilesAndChildren) {
  const PytestProject repo(
      python,
      {{"lib/calc.py",
        functions({"add(a, b): return a + b", "mul(a, b): return a * b", "neg(a): return -a",
                   "half(a): return a / 2", "unused(): return 0"})},
       {"data/a.txt", "1"},
       {"tests/test_calc.py",
        "import multiprocessing, os, subprocess, sys, threading\nfrom lib import calc\n" +
            functions(
                {"test_add(): assert calc.add(1, 2) == 3",
                 "test_again(): assert calc.add(2, 2) == 4",
                 "test_file(): assert open('data/a.txt').read()",
                 ("test_child(): subprocess.run([sys.executable, '-Bc', 'from lib.calc import mul "
                  "as m\\nm(1, 2)'], env={}, check=True)"),
                 "test_shell(): assert os.system('cat data/a.txt') == 0",
                 ("test_fork(): p = multiprocessing.get_context('fork').Process(target=calc.half, "
                  "args=(1,)); p.start(); p.join()"),
                 ("test_thread(): t = threading.Thread(target=calc.neg, args=(1,)); t.start(); "
                  "t.join()"),
                 "test_last(): pass"})}});
  EXPECT_EQ(repo.selects("lib/calc.py", "a + b", "b + a"), (Keys{"test_add", "test_again"}));
  EXPECT_EQ(repo.selects("lib/calc.py", "a * b", "b * a"), Keys{"test_child"});
  EXPECT_EQ(repo.selects("lib/calc.py", "a / 2", "a / 3"), Keys{"test_fork"});
  EXPECT_EQ(repo.selects("lib/calc.py", "-a", "+a"), Keys{"test_thread"});
  EXPECT_EQ(repo.selects("data/a.txt", "1", "2"), (Keys{"test_file", "test_shell"}));
  EXPECT_EQ(repo.runs_for("lib/calc.py", "return 0", "return 1"), Keys{});
  EXPECT_EQ(repo.selects({{"CHANGES.txt", "new"}, {"tools/x.cfg", ""}}), Keys{});
  EXPECT_EQ(repo.selects({{"src/fast.pyx", ""}}), repo.first.passed);
}

TEST_F(Reaches, NoFileThatPytestOnlyPassedOver) {
  const PytestProject repo(
      python, {{"tests/script.py", ""},
               {"tests/flag.py", ""},
               {"tests/test_a.py", "import os\nON = os.path.exists('tests/flag.py')\n" +
                                       functions({"test_a(): assert ON"})}});
  EXPECT_EQ(repo.selects({{"tests/script.py", std::nullopt}}), Keys{});
  EXPECT_TRUE(repo.selects({{"tests/flag.py", std::nullopt}}).contains("test_a"));
}

TEST_F(Reaches, NoFolderThatARepeatedImportListsAgain) {
  const PytestProject repo(
      python, {{"tests/test_a.py", "import os\nfrom importlib.util import find_spec\n" +
                                       functions({"test_seeks(): find_spec('absent'); "
                                                  "os.utime('.', (1, 1)); find_spec('absent')"})}});
  EXPECT_EQ(repo.selects({{"NOTES.md", "x"}}), Keys{});
  EXPECT_TRUE(has(repo.selects({{"absent.py", ""}}), "test_seeks"));
}

TEST_F(Reaches, OnlyTheNamesThatALibrarySpellsIfItImportsTheProject) {
  PytestProject repo(
      python,
      {{"lib/shop.py", "SIZE = 1\nCOUNT = 2\n"},
       {"tests/test_a.py", "import lib.shop\n" + functions({"test_size(): import vendor; "
                                                            "assert vendor.size() == 1"})}},
      "PYTHONPATH=../site-packages PYTEST");
  const auto install = [&](const std::string& text) {
    repo.must("mkdir -p ../site-packages; printf '" + text + "' >../site-packages/vendor.py");
    repo.merge("--run-all");
  };
  install("import lib.shop\ndef size(): return lib.shop.SIZE\n");
  EXPECT_TRUE(has(repo.selects("lib/shop.py", "1", "3"), "test_size"));
  EXPECT_EQ(repo.selects("lib/shop.py", "2", "3"), Keys{});
  install("import lib.shop\nfrom os import sep\ndef size(): return lib.shop.SIZE\n");
  EXPECT_EQ(repo.selects("lib/shop.py", "COUNT", "sep = COUNT"), Keys{});
  install("from lib.shop import SIZE\nfrom os import sep\ndef size(): return SIZE\n");
  EXPECT_TRUE(has(repo.selects("lib/shop.py", "1", "3"), "test_size"));
  install("from lib.shop import *\ndef size(): return SIZE\n");
  EXPECT_TRUE(has(repo.selects("lib/shop.py", "1", "3"), "test_size"));
}

TEST_F(Reaches, TheSizeOfAModuleThatItsFileAskedForAtImport) {
  const PytestProject repo(
      python, {{"lib/small.py", "A = 1\n"},
               {"tests/test_a.py", "import os\nSIZE = os.path.getsize('lib/small.py')\n" +
                                       functions({"test_small(): assert SIZE < 9"})}});
  EXPECT_EQ(repo.selects("lib/small.py", "1", "100000"), Keys{"test_small"});
}

TEST_F(Reaches, WhatACollectionHookLookedFor) {
  const PytestProject repo(
      python,
      {{"tests/flag.py", ""},
       {"tests/flag.txt", ""},
       {"tests/conftest.py",
        "import os\nON = []\n" + functions({"pytest_collect_file(): ON.extend(map(os.path.exists, "
                                            "['tests/flag.py', 'tests/flag.txt']))"})},
       {"tests/test_a.py",
        "import conftest\n" + functions({"test_a(): assert all(conftest.ON)"})}});
  for (const char* flag : {"tests/flag.py", "tests/flag.txt"})
    EXPECT_TRUE(repo.selects({{flag, std::nullopt}}).contains("test_a")) << flag;
}

TEST_F(Reaches, NoFileThatWasOnlyPassedOverWhereAConftestIsLoadedByImportlib) {
  const PytestProject repo(python,
                           {{"pytest.ini", "[pytest]\naddopts = --import-mode=importlib\n"},
                            {"tests/notes.txt", ""},
                            {"tests/flag.txt", ""},
                            {"tests/conftest.py", "import os\nos.stat('tests/flag.txt')\n"}});
  EXPECT_EQ(repo.selects({{"tests/notes.txt", "new"}}), Keys{});
  EXPECT_EQ(repo.selects({{"tests/flag.txt", std::nullopt}}), Keys{"test_aside"});
}

TEST_F(Reaches, ALibraryThatIsAlsoSearchedForTests) {
  for (const std::string setting : {"addopts = --doctest-modules", "python_files = *.py"}) {
    const PytestProject repo(
        python, {{"pytest.ini", "[pytest]\n" + setting + "\n"},
                 {"tests/zoo.py",
                  "K = 1\ndef f():\n    \"\"\"\n    >>> 2 + 3\n    5\n    \"\"\"\n    return K\n"},
                 {"tests/test_a.py",
                  "import zoo\n" + functions({"test_a(): assert zoo.f()", "test_other(): pass"})}});
    const Keys selected = repo.selects("tests/zoo.py", "K = 1", "K = 2");
    EXPECT_TRUE(selected.contains("test_a")) << setting;
    EXPECT_EQ(repo.selects("tests/zoo.py", "2 + 3", "3 + 2").contains("zoo.f"),
              contains(setting, "doctest"));
  }
}

TEST_F(Reaches, ItsFixturesWithTheirTeardownsAndServers) {
  const PytestProject repo(
      python,
      {{"lib/prices.py",
        kPrices + functions({"close(): return 'closed'", "serve(): return 'served'"})},
       {"lib/server.py",
        "import sys\nfrom lib.prices import serve\nanswer = serve()\nfor line in sys.stdin:\n    "
        "print(answer, flush=True)\n"},
       {"tests/conftest.py",
        "import pytest, subprocess, sys\nfrom lib import prices\n" +
            functions(
                {"@pytest.fixture(scope='module')\ntable(): yield prices.load(); prices.close()",
                 "@pytest.fixture(scope='module')\nserver(): p = subprocess.Popen([sys.executable, "
                 "'-Bm', 'lib.server'], stdin=-1, stdout=-1, bufsize=0); yield p; "
                 "p.communicate()"})},
       {"tests/test_a.py",
        functions({"test_one(table): pass", "test_two(request): request.getfixturevalue('table')",
                   "test_none(): pass"})},
       {"tests/test_b.py",
        functions({"test_asks(server): server.stdin.write(b'\\n'); server.stdout.readline()",
                   "test_asks_too(server): pass"})},
       {"tests/test_c.py", functions({"test_later(): pass"})}});
  EXPECT_EQ(repo.selects("lib/prices.py", "2}", "3}"), (Keys{"test_one", "test_two"}));
  EXPECT_EQ(repo.selects("lib/prices.py", "'closed'", "0"), (Keys{"test_one", "test_two"}));
  EXPECT_EQ(repo.selects("lib/prices.py", "'served'", "0"), (Keys{"test_asks", "test_asks_too"}));
}

// The first test fills the cache, and does something else that no later test can have seen.
class Caches : public PythonTest, public testing::WithParamInterface<const char*> {};

TEST_P(Caches, CountForTheTestThatOnlyHitsThem) {
  const PytestProject repo(
      python,
      {{"lib/prices.py", kPrices},
       {"lib/shop.py", std::string("import functools\nfrom lib.prices import load\n") + GetParam()},
       {"tests/test_a.py",
        "from lib import prices, shop\n" +
            functions({"test_fills(): prices.other(); shop.get(); prices.other()"})},
       {"tests/test_b.py",
        "from lib import shop\n" + functions({"test_hits(): assert shop.get()"})}});
  ASSERT_EQ(repo.first.status, 0) << repo.first.output;
  EXPECT_EQ(repo.selects("lib/prices.py", "2}", "3}"), (Keys{"test_fills", "test_hits"}));
  EXPECT_EQ(repo.selects("lib/prices.py", "return 1", "return 0"), Keys{"test_fills"});
}

INSTANTIATE_TEST_SUITE_P(
    Kinds, Caches,
    testing::Values(
        "@functools.lru_cache(maxsize=2)\ndef get(): return load()\n",
        "_t = None\ndef get():\n    global _t\n    if _t is None:\n        _t = {}\n        "
        "_t.update(load())\n    return _t\n",
        "class C:\n    t = None\ndef get():\n    if not C.t: C.t = load()\n    return C.t\n",
        "class C:\n    @functools.cached_property\n    def t(self): return load()\nONE = C()\ndef "
        "get(): return ONE.t\n",
        "def memo(f):\n    seen = {}\n    def inner():\n        if 0 not in seen: seen[0] = f()\n  "
        "      return seen[0]\n    return inner\nget = memo(load)\n",
        "_t = {}\ndef put(v):\n    _t[0] = v\n    return v\ndef get(): return _t.get(0) or "
        "put(load())\n",
        "_t = {}\ndef put(v): return _t.setdefault(0, (v, 60))\ndef get(): return _t.get(0) or "
        "put(load())\n",
        "_t = None\ndef get():\n    global _t\n    if _t is None: _t = [k for k in load() if not "
        "k]\n    return not _t\n",
        "class C:\n    __one__ = None\ndef get():\n    C.__one__ = C.__one__ or load()\n    return "
        "C.__one__\n",
        "def get(seen={}):\n    if not seen: seen.update(load())\n    return seen\n"));

class Handovers : public PythonTest,
                  public testing::WithParamInterface<std::pair<const char*, const char*>> {};

TEST_P(Handovers, RunTogether) {
  const PytestProject repo(
      python,
      {{"lib/prices.py", kPrices},
       {"lib/state.py",
        "TABLE, ITEMS = {}, []\ndef keep(value): TABLE['x'] = value\ndef give(value): return "
        "TABLE.setdefault('x', value)\n"},
       {"tests/test_a.py",
        "import os\nfrom lib import prices, state\n" +
            functions(
                {std::string("test_gives(): value = str(prices.load()); ") + GetParam().first})},
       {"tests/test_b.py", "import os\nfrom lib import prices, state\n" +
                               functions({std::string("test_takes(): assert prices.other() and ") +
                                          GetParam().second})}});
  repo.edit("lib/prices.py", "2}", "3}");
  EXPECT_EQ(repo.build().passed, (Keys{"test_gives", "test_takes"}));
  repo.must("git reset -q --hard HEAD^; rm -f ../handed");
  repo.edit("lib/prices.py", "return 1", "return 2");
  EXPECT_EQ(repo.build().passed, (Keys{"test_gives", "test_takes"}));
}

INSTANTIATE_TEST_SUITE_P(
    Kinds, Handovers,
    testing::Values(std::pair("state.keep(value)", "state.TABLE['x']"),
                    std::pair("state.give(value)", "state.TABLE['x']"),
                    std::pair("state.found = value[:0] or None", "not state.found"),
                    std::pair("state.ITEMS.append(value)", "state.ITEMS[0]"),
                    std::pair("os.handed = value", "os.handed"),
                    std::pair("os.environ['X'] = value", "os.environ['X']"),
                    std::pair("open('../handed', 'w').write(value)", "open('../handed').read()")));

TEST_F(Reaches, TheTestThatCleansUpAfterAnother) {
  for (const std::string drop : {"del TABLE['x']", "TABLE['x'] = None", "TABLE.clear()"}) {
    const PytestProject repo(
        python,
        {{"lib/state.py",
          "TABLE = {}\n" + functions({"drop(): " + drop,
                                      "size(): return len([v for v in TABLE.values() if v])"})},
         {"tests/test_a.py",
          "from lib import state\n" +
              functions({"test_puts(): state.TABLE['x'] = 1", "test_drops(): state.drop()",
                         "test_empty(): assert state.size() == 0"})}});
    EXPECT_EQ(repo.selects("lib/state.py", drop, "pass"), (Keys{"test_drops", "test_empty"}))
        << drop;
    repo.edit("lib/state.py", "if v]", "if bool(v)]");
    EXPECT_EQ(repo.build().passed, (Keys{"test_puts", "test_drops", "test_empty"})) << drop;
  }
}

TEST_F(Reaches, NothingOfATestThatUndidItsWrites) {
  const PytestProject repo(
      python,
      {{"lib/prices.py", "LIMIT = 1000\nTABLE = {'a': [1]}\n" + kPrices},
       {"tests/test_a.py",
        "from unittest import mock\nfrom lib import prices\n" +
            functions(
                {"test_patches(monkeypatch): monkeypatch.setattr(prices, 'LIMIT', prices.load()); "
                 "monkeypatch.setenv('X', '1')",
                 "@mock.patch.dict(prices.TABLE, b=2, clear=True)\ntest_clears(): prices.load()",
                 "test_later(): pass"})}});
  EXPECT_EQ(repo.selects("lib/prices.py", "2}", "3}"), (Keys{"test_patches", "test_clears"}));
}

TEST_F(Reaches, AModuleThatAnEarlierTestImported) {
  const PytestProject repo(
      python,
      {{"lib/late.py", "from lib.prices import load\nTABLE = load()\n"},
       {"lib/prices.py", kPrices},
       {"tests/test_a.py",
        "import importlib\n" +
            functions({"test_first(): import lib.late", "test_second(): from lib.late import TABLE",
                       "test_by_name(): importlib.import_module('lib.' + 'la' + 'te'.lower())",
                       "test_neither(): pass"})}});
  const Keys importers{"test_first", "test_second", "test_by_name"};
  EXPECT_EQ(repo.selects("lib/prices.py", "2}", "3}"), (Keys{"test_first", "test_second"}));
  repo.edit("lib/late.py", "TABLE", "assert False\nTABLE");
  EXPECT_EQ(repo.build().failed, importers);
}

// A stand-in takes the driver's place. tests/gpu/single_tests.py runs on a real one.
TEST_F(Reaches, ItsLaunchesAndWhatTheGraphsThatItReplaysCaptured) {
  const Sandbox driver(Files{
      {"gpu.c",
       "int cuModuleGetFunction(long* out, long slot, char* name) { *out = slot; return 0; }\n"
       "#define F(f) int f() { return 0; }\nF(cuLaunchKernel) F(cuStreamEndCapture) "
       "F(cuGraphLaunch)"}});
  driver.must("cc -shared -fPIC gpu.c -o libgpu.so");
  const PytestProject repo(
      python,
      {{"lib/kernels.py", "import types\ntriton = types.SimpleNamespace(jit=lambda f: None)\n" +
                              functions({"@triton.jit\nhelper(x): return x + 1",
                                         "@triton.jit\nscale(x): return helper(x)",
                                         "@triton.jit\nshift(x): return x - 1"})},
       {"tests/test_gpu.py",
        "import ctypes, lib.kernels\ngpu = ctypes.CDLL('" + driver.root +
            "/libgpu.so')\ngpu.cuGraphLaunch()\n" +
            functions(
                {("launch(slot, name): gpu.cuModuleGetFunction(ctypes.byref(ctypes.c_long()), "
                  "slot, name); gpu.cuLaunchKernel(slot)"),
                 "test_cold(): launch(8, b'scale')", "test_warm(): gpu.cuLaunchKernel(8)",
                 "test_captures(): launch(16, b'shift'); gpu.cuStreamEndCapture()",
                 "test_replays(): gpu.cuGraphLaunch()"})}});
  EXPECT_EQ(repo.selects("lib/kernels.py", "x + 1", "x + 2"), (Keys{"test_cold", "test_warm"}));
  EXPECT_EQ(repo.selects("lib/kernels.py", "x - 1", "x - 2"),
            (Keys{"test_captures", "test_replays"}));
}

TEST_F(Reaches, NoSourceThatTheAssemblerOnlyDates) {
  const PytestProject repo(
      python,
      {{"lib/prices.py", kPrices},
       {"tests/test_a.py",
        "import os, lib.prices\n" +
            functions({"look(name): assert os.system(f'cp /bin/dash ../{name} && ../{name} -c "
                       "\"test -s lib/prices.py\"') == 0",
                       "test_assembles(): look('ptxas')", "test_looks(): look('other')"})}});
  EXPECT_EQ(repo.selects("lib/prices.py", "return 1", "return 0"), Keys{"test_looks"});
}

TEST_F(Reaches, WhatTheJobDidFirstUnlessThatOnlyChecked) {
  const PytestProject repo(
      python, {{"spec.txt", "1"}, {"lint.txt", "1"}},
      "ln -sf $(command -v cat) ../mypy; ../mypy lint.txt; export SPEC=$(cat spec.txt); PYTEST");
  EXPECT_EQ(repo.selects("spec.txt", "1", "2"), Keys{"test_aside"});
  EXPECT_EQ(repo.selects("lint.txt", "1", "2"), Keys{});
  EXPECT_EQ(repo.runs_for("lint.txt", "1", "2"), Keys{"t"});
}

}  // namespace
}  // namespace whittle::test
