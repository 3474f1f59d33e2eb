// Python that a job depends on without entering it.
#include <gtest/gtest.h>

#include "base/json.h"
#include "support/python.h"

namespace whittle::test {
namespace {

class Unentered : public PythonTest {
 protected:
  // Which steps an edit of core.py runs. `job` uses it without entering it, and `idle` only imports
  // it.
  Keys runs(const std::string& job, const std::string& from, const std::string& to,
            const std::string& installed = "") const {
    const Recorded repo(
        {{"job", "PYTHONPATH=../site " + python + "-B job.py"}, {"idle", python + "-B idle.py"}},
        {{"core.py",
          "LIMIT = 11\n\n\ndef limit():\n    return LIMIT\n\n\ndef area(a):\n    return a * "
          "21\n\n\nasync def poll():\n    return "
          "31\n"},
         {"job.py", job},
         {"idle.py", "import core\n"},
         {"name.txt", "LIMIT"}});
    repo.write({{"../site/library.py", installed}});
    repo.record_all();
    return repo.runs_for("core.py", from, to);
  }

  const Keys job{"job"};
  const std::string name = "name = open('name.txt').read()\n";
};

TEST_F(Unentered, AFunctionWhoseCodeWasTaken) {
  EXPECT_EQ(runs("import core, library\nlibrary.translate(core.area)\n", "21", "22",
                 "def translate(f):\n    return f.__code__.co_code\n"),
            job);
}

TEST_F(Unentered, ANameThatGetattrFindsAsAValue) {
  EXPECT_EQ(
      runs(name + "import core\nlook = getattr\nlook(__import__('core'), name)\n", "11", "12"),
      job);
  EXPECT_EQ(runs(name + "import library\nlibrary.find('core', name)\n", "11", "12",
                 "import functools\n\n\ndef find(module, name):\n    return "
                 "functools.reduce(getattr, [name], __import__(module))\n"),
            job);
}

TEST_F(Unentered, OnlyTheNameThatAnEntryPointOrAPickleGives) {
  for (const std::string use :
       {"import importlib.metadata as m\nm.EntryPoint('n', 'core:' + name, 'g').load()\n",
        "import pickle\npickle.loads(b'ccore\\n' + name.encode() + b'\\n.')\n"}) {
    EXPECT_EQ(runs(name + use, "11", "12"), job) << use;
    EXPECT_EQ(runs(name + use, "def area", "def volume"), Keys{}) << use;
  }
}

TEST_F(Unentered, ACoroutineThatWasMadeButNeverStarted) {
  EXPECT_EQ(runs("import core\n\n\ndef main():\n    core.poll().send\n\n\nmain()\n", "return 31",
                 "yield 31"),
            job);
}

TEST_F(Unentered, AScriptThatDoesNotCompile) {
  const Recorded repo({{"job", "! " + python + "bad.py"}, {"reader", "cat bad.py"}},
                      {{"bad.py", "def (\n"}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"bad.py", "pass\n"}}), (Keys{"job", "reader"}));
}

using Widenings = PythonTest;

TEST_F(Widenings, ReplayRanksThemByCode) {
  const Recorded repo(
      {{"a", python + "-B -c 'import core'"}, {"b", python + "-B -c 'import core; core.f()'"}},
      {{"core.py", "print(11)\n\n\ndef f():\n    return 21\n"}});
  repo.record_all();
  repo.edit("core.py", "21", "22");
  repo.edit("core.py", "11", "12");
  const Json replay =
      parse_json(repo.must("whittle replay --evidence ../evidence --assume-fresh --format json"));
  EXPECT_EQ(replay.at("widenings"),
            parse_json(R"([{"code": "acts-at-import", "commits": 1, "jobs": 2}])"));
}

}  // namespace
}  // namespace whittle::test
