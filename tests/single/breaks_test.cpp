// Edits that break a test by a way that is easy to overlook. The pruned build must see it fail.
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

// `test_use` passes until `from` becomes `to`, in whichever of the two files has it.
struct Break {
  const char* name;
  std::string library;
  std::string tests;
  const char* from;
  const char* to;
  bool needs_torch = false;
};

// An edit of code that runs at import.
Break at_import(const char* name, const std::string& library, const std::string& check,
                const char* from = "41", const char* to = "42") {
  return {name, library + "\n", functions({"test_use(): " + check}), from, to};
}

// An earlier test starts to leave something.
Break left(const char* name, const std::string& library, const char* statement,
           const std::string& check) {
  return {name, library + "\n", functions({"test_first(): NotImplemented", "test_use(): " + check}),
          "NotImplemented", statement};
}

Break with_torch(Break plain) {
  plain.library.insert(0, "import torch\n");
  plain.tests.insert(0, "import torch\n");
  plain.needs_torch = true;
  return plain;
}

const std::string kTool = functions({"tool(n=1, *, m=1): return n * m", "other(n, m): return 2"});
const std::string kClasses = "class A: n = 1\nclass B: n = 2\nclass C(A): pass\nTHING = A()";
const std::string kSets = functions({"test_sets(): os.environ['ON'] = '1'"});
const std::string kSetsInClass = "class TestA:\n    def test_sets(self): os.environ['ON'] = '1'\n";
const std::string kNeeds = "import os\n" + functions({"test_use(): assert os.environ['ON']"});
const std::string kAdds = functions({"test_adds(): shop.ROWS.append(1)"});
const std::string kEmpty = functions({"test_use(): assert not shop.ROWS"});
const std::string kEmptyThenAdds = kEmpty + kAdds;
const std::string kAddsThenEmpty = kAdds + kEmpty;
const std::string kSearch =
    "import codecs\n" +
    functions({"search(name): return codecs.lookup('ascii') if name == 'ours' else None"});
const std::string kWeight = "W = torch.ones(1, requires_grad=True)";
const std::string kLaws = "from torch.distributions import Cauchy, Laplace, kl\n";

const std::vector<Break> kBreaks{
    left("NewDefaults", kTool, "shop.tool.__defaults__ = (2,)", "assert shop.tool() == 1"),
    left("NoDefaults", kTool, "shop.tool.__defaults__ = None", "assert shop.tool() == 1"),
    left("NewKeywordDefaults", kTool, "shop.tool.__kwdefaults__ = {'m': 2}",
         "assert shop.tool() == 1"),
    left("AKeywordDefault", kTool, "shop.tool.__kwdefaults__['m'] = 2", "assert shop.tool() == 1"),
    left("NewCode", kTool, "shop.tool.__code__ = shop.other.__code__", "assert shop.tool(1) == 1"),
    left("ANewClass", kClasses, "shop.THING.__class__ = shop.B", "assert shop.THING.n == 1"),
    left("NewBases", kClasses, "shop.C.__bases__ = (shop.B,)", "assert shop.C.n == 1"),
    left("AnErrorsArguments", "ERROR = KeyError(1)", "shop.ERROR.args = ()",
         "assert shop.ERROR.args"),
    left("AnErrorsAttribute", "class Own(Exception): code = 1\nERROR = Own()",
         "shop.ERROR.code = 0", "assert shop.ERROR.code"),
    left("AnEqualKeyOfACache",
         "KEPT = {}\ndef text(n):\n    if n not in KEPT: KEPT[n] = str(n)\n    return KEPT[n]",
         "shop.text(1.0)", "assert shop.text(1) == '1'"),
    with_torch(left("ATensorsHook", kWeight, "shop.W.register_hook(torch.neg)",
                    "assert torch.autograd.grad(shop.W * 1, shop.W)[0] == 1")),
    with_torch(left("ATensorsLateHook", kWeight,
                    "shop.W.register_post_accumulate_grad_hook(lambda _: 1 / 0)",
                    "shop.W.sum().backward(); shop.W.grad = None")),

    at_import("APattern", "match [41]:\n    case [N]: pass", "assert shop.N == 41"),
    at_import("ANameInAValue", "ALL = [N := int('41')]", "assert shop.N == 41"),
    at_import("ANameInADefault", "def tool(n=(N := 41)): pass", "assert shop.N == 41"),
    at_import("AMangledName", "_Box__n = 41\nclass Box:\n    def get(self): return __n",
              "assert shop.Box().get() == 41"),
    at_import("AnEntryThatALaterOneReads",
              "T, OUT = {}, []\ndef put(k, v):\n    T[k] = v\n    if not v: OUT.append(T[1])\n"
              "put(1, 41)\nput(2, 0)",
              "assert shop.OUT == [41]"),
    at_import("AHookOfASubclass",
              "import abc\nclass Base(abc.ABC): pass\nclass Part(Base):\n    pass\nKEPT = Part()",
              "assert not isinstance(1, shop.Base)", "    pass",
              "    @classmethod\n    def __subclasshook__(cls, other): return True"),
    at_import(
        "AClassThatSkipsItsInit",
        "class Base:\n    def __new__(cls, n): return object.__new__(cls) if n else cls.NONE\n"
        "class Box(Base):\n    NONE = 41\n    def __init__(self, n): pass\nONE = Box(1)\n"
        "def make(): return Box(0)",
        "assert shop.make() == 41"),
    at_import("AnEnumerationWithAnInit",
              "import enum\nclass Size(enum.Enum):\n    A = 41\n    B = 1\n"
              "    def __init__(self, n): pass\ndef make(n): return Size(n).name",
              "assert shop.make(1) == 'B'", "41", "1"),
    at_import("ALostCallback", kSearch + "codecs.register(search)", "'a'.encode('ours')",
              "codecs.register(search)", ""),
    at_import("ALostCallbackOfAFunction", kSearch + "def start(): codecs.register(search)\nstart()",
              "'a'.encode('ours')", "codecs.register(search)", "pass"),
    at_import("ANewCallback", kSearch + "NotImplemented",
              "pytest.raises(LookupError, 'a'.encode, 'ours')", "NotImplemented",
              "codecs.register(search)"),
    at_import("ARegisteredClassOfPythons",
              "import numbers\ndef start(): numbers.Real.register(str)\nstart()",
              "import numbers; assert isinstance('', numbers.Real)", "(str)", "(bytes)"),
    at_import("ARegisteredClassOfOurs",
              "import numbers\nclass Own: pass\nclass Other: pass\n"
              "def start(): return numbers.Real.register(Own)\nX = start()",
              "import numbers; assert issubclass(shop.Own, numbers.Real)", "(Own)", "(Other)"),
    at_import("AClassThatALibraryIsGiven",
              "import copy, copyreg\ndef start(): copyreg.pickle(complex, lambda _: (int, ()))\n"
              "start()",
              "import pickle; assert pickle.loads(pickle.dumps(1j)) == 0", "(int,", "(list,"),
    with_torch(at_import("ARegisteringDecorator", kLaws + "NotImplemented",
                         "D = torch.distributions; pytest.raises(NotImplementedError, "
                         "D.kl_divergence, D.Cauchy(0., 1.), D.Laplace(0., 1.))",
                         "NotImplemented\n",
                         "@kl.register_kl(Cauchy, Laplace)\ndef gap(p, q): return 0\n")),
    with_torch(at_import("AKernelOfAnOperator", "NotImplemented",
                         "assert torch.cos(torch.zeros(1)) == 1", "NotImplemented",
                         "@torch.library.impl('aten::cos', 'cpu')\ndef cos(x): return x.clone()")),
    with_torch(at_import("ASeedOfAFunction", "def start(): torch.manual_seed(0)\nstart()",
                         "assert 0.49 < torch.rand(1) < 0.5", "seed(0)", "seed(1)")),

    {"ASetterThatIsSkipped", "", kSets + kNeeds, "def test_sets",
     "@pytest.mark.skip\ndef test_sets"},
    {"ASetterWhoseClassIsGone", "", kSetsInClass + kNeeds, "class TestA", "class Unused"},
    {"AWriterThatMovesUp", "ROWS = []\n", kEmptyThenAdds, kEmptyThenAdds.c_str(),
     kAddsThenEmpty.c_str()},
};

class BrokenTest : public PythonTest, public testing::WithParamInterface<size_t> {};

TEST_P(BrokenTest, FailsInThePrunedBuild) {
  const Break& edit = kBreaks[GetParam()];
  const PytestProject repo = with_bystander(
      edit.needs_torch ? tool("compilers/bin/python3") + " " : python, edit.library, edit.tests);
  ASSERT_EQ(repo.first.status, 0) << repo.first.output;
  repo.edit(contains(edit.library, edit.from) ? "lib/shop.py" : "tests/test_shop.py", edit.from,
            edit.to);
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(run.failed, Keys{"test_use"}) << run.output;
}

INSTANTIATE_TEST_SUITE_P(By, BrokenTest, testing::Range<size_t>(0, kBreaks.size()),
                         [](const auto& info) { return kBreaks[info.param].name; });

}  // namespace
}  // namespace whittle::test
