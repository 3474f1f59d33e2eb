#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

class Audit : public PythonTest {
 protected:
  // The example, with the steps in `keys` recorded.
  void record_example(const std::string& keys, const std::string& command) {
    repo.must("cp -r " WHITTLE_SOURCE "/examples/invoices/. .");
    repo.commit();
    path = "PATH=$(dirname " + python + "):$PATH; ";
    repo.must(path + "for step in " + keys + "; do whittle record --step $step --out ../r -- " +
              command + "; done; whittle collect ../r");
  }

  Result audit(const std::string& flags) const {
    return repo.shell(path + "whittle audit --seed 1 " + flags);
  }

  Sandbox repo{{}};
  std::string path;
};

TEST_F(Audit, ExampleHasNoMiss) {
  record_example("money tax render", "python3 -m tests.test_$step");
  const Result result = audit("--caught 40 --results ../results invoices data");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_TRUE(contains(result.out, "\nall                      40       0")) << result.out;
  EXPECT_EQ(audit("--caught 40 --results ../results invoices data").out, result.out);
}

TEST_F(Audit, FalseEvidenceIsCaught) {
  record_example("money tax render", "python3 -c 'import invoices.money'");
  const Result result = audit("--caught 5 --kind body invoices/money.py");
  EXPECT_EQ(result.status, 1) << result.err;
  EXPECT_TRUE(contains(result.out, "MISSED")) << result.out;
  EXPECT_TRUE(contains(result.err, "MISSED\n--- invoices/money.py\n")) << result.err;
}

TEST_F(Audit, TakesSubmodulesFromTheCheckoutAndNotFromTheirServers) {
  repo.write({{"calc.py", functions({"add(a, b): return a + b"})}});
  repo.must(
      "for name in here absent; do git init -q ../$name; touch ../$name/file; git -C ../$name add "
      ".; "
      "git -C ../$name -c user.name=a -c user.email=a@example.invalid commit -qm a; "
      "git -c protocol.file.allow=always submodule -q add \"$PWD/../$name\" $name; done");
  repo.commit();
  repo.must("git submodule -q deinit -f absent; rm -rf ../here ../absent");
  const Result result = audit("--caught 1 --kind body calc.py -- " + python +
                              "-Bc 'import calc; open(\"here/file\"); assert calc.add(1, 2) == 3'");
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST_F(Audit, JudgesSingleTestsAndFindsOneThatFailsOnlyAlone) {
  // The second test needs the first, through state that whittle does not see.
  const PytestProject project(
      python,
      {{kPipelineFile, "- {key: t, command: '" + python + "-Bm pytest -p no:cacheprovider'}"},
       {"lib/calc.py", functions({"add(a, b): return a + b"})},
       {"lib/spare.py", functions({"mul(a, b): return a * b"})},
       {"tests/test_a.py",
        "import csv\nfrom lib import calc, spare\n" +
            functions({"test_sets(): csv.field_size_limit(calc.add(2000, 3))",
                       "test_needs(): spare.mul(1, 1); assert csv.field_size_limit() == 2003",
                       "test_add(): assert calc.add(1, 1) == 2"})}});
  const auto audit = [&](const std::string& flags) {
    return project.shell("whittle audit --evidence ../evidence --kind body " + flags);
  };
  const Result sound = audit("--caught 1 lib/aside.py");
  EXPECT_EQ(sound.status, 0) << sound.out << sound.err;
  EXPECT_TRUE(contains(sound.out, "ran 25.0% of 4 tests")) << sound.out;
  EXPECT_TRUE(
      contains(audit("--caught 2 lib/calc.py").out, "fails t: tests/test_a.py::test_needs"));
  EXPECT_TRUE(contains(audit("--caught 9 lib/spare.py").out, "ALONE "));
}

TEST_F(Audit, NeedsOnlyACommandAndGoesOnWhereItStopped) {
  repo.commit(
      {{"src/calc.py", functions({"add(a, b): return a + b", "mul(a, b): return a * b"})},
       {"test_a.py", "import calc\n" + functions({"test_add(): assert calc.add(2, 3) == 5",
                                                  "test_mul(): assert calc.mul(2, 3) == 6"})}});
  const std::string rest = " --kind body src -- " + python + "-Bm pytest -p no:cacheprovider";
  EXPECT_TRUE(contains(audit("--minutes 0" + rest).err, "no step caught any mutant in that time"));
  const Result first = audit("--caught 2" + rest);
  EXPECT_TRUE(contains(first.out, "ran 50.0% of 2 tests")) << first.out << first.err;
  repo.must("for file in .git/whittle/audit-*; do printf '{\"commit\": \"12' >> $file; done");
  EXPECT_EQ(audit("--minutes 0" + rest).out, first.out);
  EXPECT_EQ(repo.must("git status --porcelain"), "");
  repo.write({{"../notes", "mine"}});
  EXPECT_EQ(audit("--results ../notes" + rest).status, 2);
  EXPECT_EQ(repo.must("cat ../notes"), "mine");
}

TEST_F(Audit, ASuiteThatCrashesCostsAllThatWasSelected) {
  const std::string sure =
      "def sure(f):\n  try: assert f() == 5\n  except Exception: os._exit(3)\n";
  repo.commit({{"src/calc.py", functions({"add(a, b): return a + b"})},
               {"test_a.py", "import calc, os\n" + sure +
                                 functions({"test_a(): sure(lambda: calc.add(2, 3))",
                                            "test_b(): sure(lambda: calc.add(1, 4))",
                                            "test_c(): pass", "test_d(): pass"})}});
  const Result result =
      audit("--caught 1 --kind body src -- " + python + "-Bm pytest -p no:cacheprovider");
  EXPECT_TRUE(contains(result.out, "ran 50.0% of 4 tests")) << result.out << result.err;
}

TEST_F(Audit, JudgesEditsOfCMakeByComparingBuilds) {
  repo.commit({{"CMakeLists.txt",
                "cmake_minimum_required(VERSION 3.22)\nproject(p C)\nenable_testing()\n"
                "add_executable(a a.c)\ntarget_compile_definitions(a PRIVATE N=1)\n"
                "add_test(NAME a COMMAND a)\nadd_test(NAME b COMMAND true)\n"},
               {"a.c", "int main(int n, char** v) { return n != N; }\n"}});
  const Result result = audit(
      "--caught 1 --kind 'cmake value' --build 'cmake -B build -G Ninja && ninja -C build' "
      "--build-dir build -- ctest --test-dir build");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(contains(result.out, "ran 50.0% of 2 tests")) << result.out;
}

TEST_F(Audit, StopsAndCleansUpWhenTerminated) {
  record_example("money tax render", "python3 -m tests.test_$step");
  const Result result = repo.shell(
      path +
      "mkdir ../tmp; TMPDIR=$PWD/../tmp whittle audit --caught 1000 invoices 2> ../said & "
      "until grep -qs 'so far' ../said || ! kill -0 $!; do sleep 0.1; done; kill $!; wait $!");
  EXPECT_EQ(result.status, 143) << result.err;
  EXPECT_EQ(repo.must("ls -A ../tmp"), "");
}

TEST_F(Audit, RefusesAPipelineThatFailsUnmutated) {
  record_example("money", "true");
  repo.edit("tests/test_tax.py", "assert", "assert not");
  const Result result = audit("");
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(contains(result.err, "without any mutant, this fails: tax")) << result.err;
}

}  // namespace
}  // namespace whittle::test
