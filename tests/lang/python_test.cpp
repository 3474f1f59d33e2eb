#include "support/python.h"

#include "base/shell_words.h"

namespace whittle::test {
namespace {

// Each step is a few lines of Python that import the package. `idle` does nothing else.
class Narrowing : public PythonTest {
 protected:
  void record(Commands steps, const Files& files) {
    steps["idle"] = "";
    Files all = merged({{"lib/__init__.py", "from lib import m\n"}}, files);
    for (auto& [key, code] : steps) {
      all[key + ".py"] = "import lib\nfrom lib import m\n" + code + "\n";
      code = python + key + ".py";
      everyone.insert(key);
    }
    made = std::make_unique<Recorded>(steps, all);
    made->record_all();
  }

  Keys edit(const std::string& from, const std::string& to) const {
    return made->runs_for("lib/m.py", from, to);
  }
  Keys append(const std::string& text) const { return edit("# end", text + "\n# end"); }

  std::unique_ptr<Recorded> made;
  Keys everyone;
};

TEST_F(Narrowing, BodiesGoByWhoEnteredThem) {
  record({{"f", "m.f()"}, {"method", "m.A().go()"}, {"inner", "m.wrapped()"}, {"lazy", "m.gen()"}},
         {{"lib/m.py", R"(def f():
    if f:
        a = 11
    return 12  # why
class A:
    def go(self): return 21
def deco(g):
    def wrapper(): return 31
    return wrapper
@deco
def wrapped(): pass
def gen():
    yield 41
def unused(): return 51
)"}});
  EXPECT_EQ(edit("11", "1"), Keys{"f"});
  EXPECT_EQ(edit("    return 12", "        return 12"), Keys{"f"});
  EXPECT_EQ(edit("21", "2"), Keys{"method"});
  EXPECT_EQ(edit("31", "3"), Keys{"inner"});
  EXPECT_EQ(edit("51", "5"), Keys{});
  EXPECT_EQ(edit("return 12  # why", "# because\n\n    return   12"), Keys{});
  // The step calls the generator, but never starts it.
  EXPECT_EQ(edit("yield 41", "return 1 / 0"), Keys{"lazy"});
  for (const char* broken : {"51 +", "await 51", "f(a=1, a=2)", "'\\d'", "51\n  x = 1"})
    EXPECT_EQ(edit("51", broken), everyone) << broken;
  made->edit("lib/m.py", "51", "(51");
  EXPECT_TRUE(contains(made->decide().changes.at(0).widened, "cannot be parsed"));
}

TEST_F(Narrowing, ConstantsReachTheirReadersAcrossModules) {
  record({{"reads", "m.Attention().forward()"},
          {"renamed", "import lib.b; lib.b.g()"},
          {"starred", "import lib.c; lib.c.h()"},
          {"default", "m.f()"},
          {"computed", "getattr(m, 'MAX_'.upper() + 'TILE')"},
          {"other", "n = 'f'; getattr(m, n)"},
          {"globals", "m.look()"},
          {"exec", "exec('m.MAX_TILE')"}},
         {{"lib/m.py", R"(MAX_TILE = 11
SIZE = 21
TWICE = SIZE * 2
PLUGIN = 31
class Attention:
    def forward(self): return MAX_TILE
def f(x=MAX_TILE): pass
def look(): return globals()
)"},
          {"lib/b.py", "from .m import MAX_TILE as T\nALL = [T]\ndef g(): return ALL\n"},
          {"lib/c.py", "from lib.m import *\ndef h(): return MAX_TILE\n"}});
  EXPECT_EQ(edit("11", "1"), (Keys{"reads", "renamed", "starred", "default", "computed", "other",
                                   "globals", "exec"}));
  EXPECT_EQ(edit("21", "2"), everyone);
  EXPECT_EQ(edit("31", "3"), (Keys{"computed", "other", "globals"}));
  made->edit("lib/m.py", "11", "1");
  EXPECT_TRUE(contains(made->generate("--format text").out,
                       "entered Attention.forward, which reads MAX_TILE"));
}

TEST_F(Narrowing, NewNamesMatterOnlyWhereTheyAreFoundOrCanFail) {
  record({{"len", "m.f()"}, {"dir", "dir(m)"}, {"probe", "hasattr(m, 'extra')"}},
         {{"lib/m.py", "import os\ndef f(): return len('')\ndef register(g): return g\n# end\n"}});
  EXPECT_EQ(append("def new(a: int | None = None, b=(1, -2)): pass\nN = {'a': [2 * 4]}"),
            Keys{"dir"});
  EXPECT_EQ(append("def len(x): pass"), (Keys{"len", "dir"}));
  EXPECT_EQ(append("extra = 1"), (Keys{"probe", "dir"}));
  for (const char* risky :
       {"@register\ndef new(): pass", "def new(a=missing): pass", "def new(a: os.Nope): pass",
        "def new(a: os | None): pass", "N = 1 / 0", "N = {[1]}", "def __getattr__(n): pass",
        "os.environ['A'] = ''", "class B(f): pass", "class B:\n    def m(self) -> B: pass"})
    EXPECT_EQ(append(risky), everyone) << risky;
}

TEST_F(Narrowing, ClassChangesReachWhoeverHoldsTheClass) {
  record(
      {{"child", "m.Child().run()"},
       {"grandchild", "import lib.b; bool(lib.b.make())"},
       {"base", "m.Base().run()"},
       {"found", "m.Base.__subclasses__()"}},
      {{"lib/m.py", R"(from dataclasses import dataclass
class Base:
    def run(self): pass
class Child(Base):
    LIMIT = 11
    # end
@dataclass
class Data:
    a: int = 21
)"},
       {"lib/b.py", "import lib.m\nclass Grand(lib.m.Child): pass\ndef make(): return Grand()\n"}});
  const Keys users{"child", "grandchild", "found"};
  EXPECT_EQ(append("def run(self): raise"), users);
  EXPECT_EQ(append("def __bool__(self): raise"), users);
  EXPECT_EQ(edit("11", "1"), users);
  EXPECT_EQ(append("def __init_subclass__(cls): raise"), everyone);
  EXPECT_EQ(edit("21", "[]"), everyone);
}

TEST_F(Narrowing, ImportsOfWhatWasLoadedAnyway) {
  record(
      {{"late", "import lib.late"}, {"back", "import lib.back"}, {"uses", "m.f()"}},
      {{"lib/m.py", "import os\nfrom lib import plugin, second\ndef f(): return os.sep\n# end\n"},
       {"lib/plugin.py", "import zlib, lib.util\nP = 1\n"},
       {"lib/second.py", ""},
       {"lib/late.py", ""},
       {"lib/util.py", "U = 1\n"},
       {"lib/back.py", "from lib.m import f\n"}});
  for (const char* harmless :
       {"import csv as c", "import zlib", "from .util import U", "from typing import Any"})
    EXPECT_EQ(append(harmless), Keys{}) << harmless;
  for (const char* risky : {"import lib.late", "import lib.back", "import mmap",
                            "from lib.plugin import Missing", "from typing import Missing"})
    EXPECT_EQ(append(risky), everyone) << risky;
  EXPECT_EQ(edit("import os\n", ""), Keys{"uses"});
  EXPECT_EQ(edit("plugin, second", "plugin"), everyone);
  EXPECT_EQ(edit("plugin, second", "second, plugin"), everyone);
  EXPECT_EQ(edit("def f", "def g"), (Keys{"back", "uses"}));
}

TEST_F(Narrowing, NamesReachedThroughOtherCode) {
  record(
      {{"handed", "import lib.b; lib.b.load()"},
       {"nested", "import lib.c"},
       {"flag", "import lib.d"},
       {"script", "import runpy; runpy.run_path('tool')"},
       {"docs", "m.check(m.f)"}},
      {{"lib/m.py", R"(PORT = 11
def unused(): return PORT
def f(): "Old."
def check(fn):
    doc = fn.__doc__
    doc.format()
class K:
    class Meta: pass
# end
)"},
       {"lib/b.py", "from lib import m\ndef dump(cfg): return cfg.__dict__\ndef load(): dump(m)\n"},
       {"lib/c.py", "from lib.m import K\nclass M(K.Meta): pass\n"},
       {"lib/d.py", "try:\n    from lib.m import fast\nexcept ImportError:\n    pass\n"},
       {"tool", "from lib.m import PORT\n"}});
  EXPECT_EQ(edit("11", "1"), (Keys{"handed", "script"}));
  EXPECT_EQ(edit("Meta", "Options"), (Keys{"handed", "script", "nested"}));
  EXPECT_EQ(append("def fast(): pass"), (Keys{"handed", "script", "flag"}));
  EXPECT_TRUE(edit("Old", "{new}").contains("docs"));
}

TEST_F(Narrowing, SignaturesDocstringsAndExports) {
  record({{"calls", "m.f()"},
          {"examines", "import inspect; [inspect.signature(g) for g in m.kept()]"},
          {"docs", "m.describe()"},
          {"star", "import lib.b; lib.b.use()"}},
         {{"lib/m.py", R"(__all__ = ["f", "g"]
KEPT = []
def keep(h):
    KEPT.append(h)
    return h
def kept(): return KEPT
def describe(): return [h.__doc__ for h in KEPT]
def f(a=11):
    "Old."
def g(): pass
@keep
def registered(b=21): pass
)"},
          {"lib/b.py", "from lib.m import *\ndef use(): return g\n"}});
  EXPECT_EQ(edit("11", "1"), Keys{"calls"});
  EXPECT_EQ(edit("Old", "New"), (Keys{"calls", "docs"}));
  EXPECT_TRUE(edit("21", "2").contains("examines"));
  EXPECT_EQ(edit(", \"g\"]", "]"), Keys{"star"});
  EXPECT_EQ(edit("\"g\"]", "\"g\", \"missing\"]"), everyone);
}

TEST_F(Narrowing, CodeFromOutsideTheRepositoryMayUseAnyName) {
  record({{"reads", "m.f()"},
          {"plugin",
           "open('../p.py', 'w').write('from lib.m import N')\n"
           "import sys; sys.path.append('..'); import p"}},
         {{"lib/m.py", "N = 11\ndef f(): return N\n"}});
  EXPECT_EQ(edit("11", "1"), (Keys{"reads", "plugin"}));
}

TEST_F(Narrowing, DriftStalesOnlyWhatItTouchesAndAddsReaders) {
  record({{"f", "m.f()"}, {"g", "m.g()"}, {"b", "import lib.b"}},
         {{"lib/m.py", "def f(): return 11\ndef g(): return 21\ndef h(): return 31\n"},
          {"lib/b.py", "import lib.m\n"}});
  made->edit("lib/m.py", "11", "h()");
  made->base = made->edit("lib/b.py", "import lib.m", "import lib.m\nfrom lib.m import g as alias");
  EXPECT_EQ(edit("31", "3"), Keys{"f"});
  EXPECT_EQ(edit("def g", "def renamed"), (Keys{"g", "b"}));
}

TEST_F(Narrowing, ConstantReadThroughALocalImportOrAHeldModule) {
  record({{"local", "import lib.b; lib.b.local()"},
          {"held", "import lib.b; lib.b.Holder().read()"},
          {"own", "m.f()"}},
         {{"lib/m.py", "N = 11\ndef f(): return N\n"}, {"lib/b.py", R"(import lib.m
def local():
    from lib.m import N as size
    return size
class Holder:
    def __init__(self): self.settings = lib.m
    def read(self): return self.settings.N
)"}});
  EXPECT_EQ(edit("11", "1"), (Keys{"local", "held", "own"}));
}

TEST_F(Narrowing, LenientDriftAddsOnlyWhatTheNewCodeMentions) {
  record({{"f", "m.f()"}, {"g", "m.g()"}, {"other", ""}},
         {{".whittle.yaml", "evidence: {drift: lenient}"},
          {"lib/m.py", "print(1)\ndef f(): return 11\ndef g(): return 21\ndef h(): return 31\n"}});
  made->edit("lib/m.py", "print(1)", "print(2)");
  made->base = made->edit("lib/m.py", "11", "h()");
  EXPECT_EQ(edit("31", "3"), Keys{"f"});
  EXPECT_EQ(edit("21", "2"), Keys{"g"});
}

// Stand-ins for Triton and the driver. tests/gpu/check.py runs the real ones.
TEST_F(Narrowing, TritonKernelsGoByTheirLaunches) {
  const Sandbox outside({{"driver.c",
                          "int cuModuleGetFunction(void** f) { *f = f; return 0; }\n"
                          "int cuLaunchKernel() { return 0; }\n"},
                         {"triton.py", R"(import ctypes, inspect, os
class jit:
    def __init__(self, fn):
        self.name, self.source = fn.__name__, inspect.getsource(fn)
        inspect.signature(fn)
    def __getitem__(self, grid):
        driver, f = ctypes.CDLL(os.path.dirname(__file__) + "/libcuda.so"), ctypes.c_void_p()
        driver.cuModuleGetFunction(ctypes.byref(f), None, self.name.encode())
        return lambda: driver.cuLaunchKernel(f)
)"}});
  outside.must("cc -shared -fPIC driver.c -o libcuda.so");
  python = "PYTHONPATH=" + shell_quoted(outside.root) + " " + python;
  record({{"a", "m.run(True)"}, {"b", "m.run(False)"}},
         {{"lib/m.py", R"(import triton
from lib.helpers import helper
TILE = 41
@triton.jit
def a(): return helper() + 11
@triton.jit
def b(): return TILE + 21
@triton.jit
def never(): return 31
def run(first): a[1]() if first else b[1]()
)"},
          {"lib/helpers.py", "import triton\n@triton.jit\ndef helper(): return 51\n"}});
  EXPECT_EQ(edit("11", "1"), Keys{"a"});
  EXPECT_EQ(edit("41", "4"), Keys{"b"});
  EXPECT_EQ(made->runs_for("lib/helpers.py", "51", "5"), Keys{"a"});
  made->edit("lib/m.py", "31", "3");
  EXPECT_EQ(made->decide().untested, (std::vector<select::UntestedKernel>{{"lib/m.py", "never"}}));
}

TEST_F(Narrowing, OutlinesAgreeWithPython) {
  const Result result =
      run({"sh", "-c",
           python + WHITTLE_SOURCE "/tests/lang/agree_with_ast.py whittle_outline \"$(" + python +
               "-c 'import _pytest; print(_pytest.__path__[0])')\" 3000"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

}  // namespace
}  // namespace whittle::test
