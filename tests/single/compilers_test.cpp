// With the real PyTorch, JAX and numba, whose caches let a test run a function without entering it.
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

class RealCompilers : public testing::Test {
 protected:
  std::string python = tool("compilers/bin/python3") + " ";
};

TEST_F(RealCompilers, OfPyTorchGiveAFunctionToEachTestThatRunsIt) {
  const PytestProject repo(
      python,
      {{"lib/script.py", functions({"pad(x): return x + 11", "blur(x): return pad(x)"})},
       {"lib/dynamo.py",
        "import torch\n" +
            functions({"grow(x): return x * 22", "scale(x): return grow(x)", "idle(): return 44"}) +
            "FAST = torch.compile(scale, backend='eager')\n"},
       {"lib/graph.py", functions({"shift(x): return x - 33"})},
       {"tests/test_all.py",
        "import pytest, torch\nfrom torch.fx import symbolic_trace as trace\n"
        "from lib import dynamo, graph, script\nX = torch.ones(1)\n" +
            functions({"test_script(): torch.jit.script(script.blur)(X)",
                       "test_script_again(): torch.jit.script(script.blur)(X)",
                       "test_compile(): dynamo.FAST(X)", "test_compile_again(): dynamo.FAST(X)",
                       "@pytest.fixture(scope='module')\ntraced(): return trace(graph.shift)",
                       "test_trace(traced): traced(X)", "test_trace_again(traced): traced(X)"})}});
  ASSERT_EQ(repo.first.status, 0) << repo.first.output;
  EXPECT_EQ(repo.selects("lib/script.py", "11", "1"), (Keys{"test_script", "test_script_again"}));
  EXPECT_EQ(repo.selects("lib/dynamo.py", "22", "2"), (Keys{"test_compile", "test_compile_again"}));
  EXPECT_EQ(repo.selects("lib/dynamo.py", "44", "4"), Keys{});
  EXPECT_EQ(repo.selects("lib/graph.py", "33", "3"), (Keys{"test_trace", "test_trace_again"}));
}

TEST_F(RealCompilers, KeepSeedsAndSettingsOutsidePython) {
  const PytestProject repo = with_bystander(
      python, "",
      "import numpy as np, torch\n" +
          functions({"test_first(): 0", "test_seeds(): torch.manual_seed(0); np.random.seed(0)",
                     ("test_fork(): fork = torch.random.fork_rng(); fork.__enter__(); "
                      "torch.manual_seed(5); fork.__exit__(None, None, None)"),
                     "test_torch(): sums.one(); assert 0.496 < torch.rand(1) < 0.497",
                     "test_numpy(): sums.two(); assert 0.548 < np.random.rand() < 0.549",
                     "test_prints(): assert str(np.ones(1) / 3) == '[0.33333333]'",
                     "test_mkldnn(): assert torch.backends.mkldnn.enabled"}));
  ASSERT_EQ(repo.first.status, 0) << repo.first.output;
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_seeds", "test_torch"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "2", "3"), (Keys{"test_seeds", "test_numpy"}));
  repo.edit("tests/test_shop.py", "    0\n", "    np.set_printoptions(precision=2)\n");
  EXPECT_EQ(repo.build().failed, Keys{"test_prints"});
  repo.edit("tests/test_shop.py", "np.set_printoptions(precision=2)",
            "torch.backends.mkldnn.enabled = False");
  EXPECT_EQ(repo.build().failed, Keys{"test_mkldnn"});
}

TEST_F(RealCompilers, AnOptimiserOwesNothingToTheTestThatMadeItsFirstInstance) {
  const PytestProject repo = with_bystander(
      python,
      "import torch\nclass Plain(torch.optim.Optimizer):\n"
      "    def __init__(self): super().__init__([torch.ones(1)], {})\n"
      "    def step(self): return two()\n",
      functions({"test_makes(): sums.one(); shop.Plain()", "test_steps(): shop.Plain().step()"}));
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), Keys{"test_makes"});
  repo.edit("lib/sums.py", "2", "3");
  EXPECT_EQ(repo.build().passed, Keys{"test_steps"});
}

TEST_F(RealCompilers, AScriptedFunctionTiesTestsOnlyIfItHoldsATensor) {
  const PytestProject repo = with_bystander(
      python,
      "import torch\nX = torch.ones(1)\n" + functions({"@torch.jit.script\npad(x): return x + 1"}) +
          "def trace(total): return torch.jit.trace(lambda x: total.add_(x), X)\n"
          "count = trace(torch.zeros(1))\n",
      functions({"test_pads(): sums.one(); shop.pad(shop.X)", "test_pads_too(): shop.pad(shop.X)",
                 "test_counts(): sums.two(); shop.count(shop.X)",
                 "test_counts_too(): shop.count(shop.X)"}));
  ASSERT_EQ(repo.first.status, 0) << repo.first.output;
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), Keys{"test_pads"});
  EXPECT_EQ(repo.selects("lib/sums.py", "2", "3"), (Keys{"test_counts", "test_counts_too"}));
}

TEST_F(RealCompilers, AnImportThatSetsTheSameSeedSelectsNoTest) {
  const PytestProject repo = with_bystander(
      python, "import torch\n" + functions({"start(): one(); torch.manual_seed(0)"}) + "start()\n",
      functions({"test_one(): sums.one()", "test_draws(): shop.torch.rand(1)"}));
  repo.edit("lib/sums.py", "1", "3");
  EXPECT_EQ(repo.build().passed, Keys{"test_one"});
}

// numba reads all of a function's file, so it has its own.
TEST_F(RealCompilers, OfJaxAndNumbaDoTheSame) {
  const PytestProject repo(
      python,
      {{"lib/traced.py",
        "import jax\n" + functions({"pad(x): return x + 11", "@jax.jit\nblur(x): return pad(x)"})},
       {"lib/typed.py", "import numba\n" + functions({"@numba.njit\ngrow(x): return x * 22",
                                                      "@numba.njit\nscale(x): return grow(x)"})},
       {"tests/test_all.py",
        "from lib import traced, typed\n" +
            functions({"test_jax(): traced.blur(1.0)", "test_jax_again(): traced.blur(2.0)",
                       "test_numba(): typed.scale(1)", "test_numba_again(): typed.scale(2)"})}});
  ASSERT_EQ(repo.first.status, 0) << repo.first.output;
  EXPECT_EQ(repo.selects("lib/traced.py", "11", "1"), (Keys{"test_jax", "test_jax_again"}));
  EXPECT_EQ(repo.selects("lib/typed.py", "22", "2"), (Keys{"test_numba", "test_numba_again"}));
}

TEST_F(RealCompilers, AndTheirTensorsSettingsAndSeedsAreState) {
  const PytestProject repo = with_bystander(
      python,
      "import numpy, torch\nWEIGHTS = torch.ones(2)\ntorch.manual_seed(0)\nnumpy.random.seed(0)\n",
      "import numpy, torch\n" +
          functions({"test_first(): 0", "test_weights(): assert shop.WEIGHTS.sum() == 2",
                     "test_prints(): assert str(torch.tensor(1 / 3)) == 'tensor(0.3333)'",
                     "test_torch(): assert 0.49 < torch.rand(1) < 0.5",
                     "test_numpy(): assert 0.54 < numpy.random.rand() < 0.55"}));
  ASSERT_EQ(repo.first.status, 0) << repo.first.output;
  for (const auto& [statement, victim] : Files{{"shop.WEIGHTS.add_(1)", "test_weights"},
                                               {"torch.set_printoptions(2)", "test_prints"},
                                               {"torch.rand(1)", "test_torch"},
                                               {"numpy.random.rand()", "test_numpy"}}) {
    repo.edit("tests/test_shop.py", "    0\n", "    " + statement + "\n");
    EXPECT_EQ(repo.build().failed, Keys{*victim}) << statement;
    repo.must("git reset -q --hard HEAD^");
  }
}

TEST_F(RealCompilers, PythonsOwnSeedIsNotTakenForNumPys) {
  const PytestProject repo =
      with_bystander(python, "import random, numpy as np\nN = len('a')\nrandom.seed(0)\n",
                     functions({"test_n(): assert shop.N"}));
  repo.edit("lib/shop.py", "'a'", "'ab'");
  EXPECT_EQ(repo.build().passed, Keys{"test_n"});
}

TEST_F(RealCompilers, CountTheEarlierCompilesOfAFunctionThatANewTestMentions) {
  const std::string test =
      "@torch._dynamo.config.patch(cache_size_limit=1)\ntest_X(): "
      "torch.compile(shop.pad, backend='eager', fullgraph=True)(torch.ones(1), 'X')";
  const auto file = [&](const char* name) {
    return "import torch._dynamo\nfrom lib import shop\n" +
           functions({replace_all(test, "X", name)});
  };
  const PytestProject repo =
      with_bystander(python, functions({"pad(x, text): return x + len(text)"}), file("a"));
  ASSERT_EQ(repo.first.status, 0) << repo.first.output;
  repo.commit({{"tests/test_two.py", file("b")}});
  EXPECT_EQ(repo.build().failed, Keys{"test_b"});
}

}  // namespace
}  // namespace whittle::test
