#include "support/python.h"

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
    return repo.shell(path + "python3 -B " WHITTLE_SOURCE "/tools/audit --seed 1 " + flags);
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
