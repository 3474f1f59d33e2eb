// `whittle test` goes by what the tests used, wherever that lies.
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

class Laptop : public PythonTest {
 protected:
  // Its one other test passes while the file holds 1.
  static Files reading(const std::string& path) {
    return {{"tests/test_read.py",
             functions({"test_read(): assert open('" + path + "').read().strip() == '1'"})}};
  }

  static PytestProject::Run test(const PytestProject& repo, const std::string& flags = "") {
    return repo.tally("whittle test -- " + repo.command + flags);
  }

  // `prepare` makes the file.
  void expect_seen(const std::string& path, const std::string& prepare) {
    const PytestProject repo(python, reading(path));
    repo.must(prepare);
    EXPECT_EQ(test(repo).status, 0) << path;
    EXPECT_TRUE(contains(test(repo).output, "no test can be affected")) << path;
    repo.must("echo 2 > " + path);
    EXPECT_EQ(test(repo).failed, Keys{"test_read"}) << path;
  }
};

TEST_F(Laptop, SeesAFileThatNoSnapshotHolds) {
  expect_seen("build/n", "echo build >> .gitignore; mkdir build; echo 1 > build/n");
  expect_seen("../other/n", "mkdir ../other; echo 1 > ../other/n");
  expect_seen("tests/n.csv",
              "echo '*.csv' >> .gitignore; echo '!n.csv' > tests/.gitignore; echo 1 > tests/n.csv");
  expect_seen("inner/n",
              "git init -q inner; echo 1 > inner/n; git -C inner add n; git -C inner commit -qm n; "
              "git add inner 2> /dev/null; git commit -qm inner");
}

TEST_F(Laptop, SeesAnIgnoredFileThatComesIntoAListedFolder) {
  const PytestProject repo(
      python,
      {{"cases/.gitignore", "*.bad\n"},
       {"tests/test_list.py",
        "import glob\n" + functions({"test_list(): assert not glob.glob('cases/*.bad')"})}});
  EXPECT_EQ(test(repo).status, 0);
  repo.must("touch cases/new.bad");
  EXPECT_EQ(test(repo).failed, Keys{"test_list"});
}

TEST_F(Laptop, KeepsWhatTheTestsThatItLeftOutUsed) {
  const PytestProject repo(python, reading("../n"));
  repo.must("echo 1 > ../n");
  test(repo);
  repo.must("sed -i 's/lower()/casefold()/' lib/aside.py");
  EXPECT_EQ(test(repo).passed, Keys{"test_aside"});
  repo.must("echo 2 > ../n");
  EXPECT_EQ(test(repo).failed, Keys{"test_read"});
}

TEST_F(Laptop, TemporaryFilesAndOtherRunsChangeNothing) {
  PytestProject repo(python, {{"tests/test_write.py",
                               functions({"test_write(tmp_path): (tmp_path / 'a').write_text('1'); "
                                          "assert (tmp_path / 'a').read_text()"})}});
  repo.command = replace_all(repo.command, "-p no:cacheprovider", "");
  const std::string folder = "export TMPDIR=$PWD/../tmp; mkdir -p $TMPDIR; ";
  const std::string through = folder + "whittle test -- " + repo.command;
  EXPECT_EQ(repo.tally(through).passed.size(), 2U);
  repo.must(folder + "for i in 1 2 3 4; do " + repo.command + "; done");
  const PytestProject::Run again = repo.tally(through);
  EXPECT_TRUE(contains(again.output, "no test can be affected")) << again.output;
}

TEST_F(Laptop, ARunDuringWhichAFileChangedIsNotKept) {
  const PytestProject repo(python,
                           merged(reading("n"), {{"n", "1\n"}, {"conftest.py", R"(import os, time
open("../started", "w").close()
while os.path.exists("../hold"):
    time.sleep(0.02)
)"}}));
  const PytestProject::Run mended =
      repo.tally("echo 2 > n; rm ../started; touch ../hold; whittle test -- " + repo.command +
                 " & until [ -e ../started ] || ! kill -0 $!; do sleep 0.1; done; git stash -q; "
                 "rm ../hold; wait $!; git stash pop -q");
  EXPECT_EQ(mended.passed.size(), 2U) << mended.output;
  EXPECT_EQ(test(repo).failed, Keys{"test_read"});
}

TEST_F(Laptop, ARunOfTheLastFailuresDoesNotSpeakForTheOtherTests) {
  PytestProject repo(python, merged(reading("n"), {{"n", "1\n"}}));
  repo.command = replace_all(repo.command, "-p no:cacheprovider", "--lf");
  repo.must("echo 2 > n");
  EXPECT_EQ(test(repo).failed, Keys{"test_read"});
  repo.must("echo 1 > n");
  EXPECT_EQ(test(repo).passed, Keys{"test_read"});
  repo.must("sed -i 's/lower()/upper()/' lib/aside.py");
  EXPECT_EQ(test(repo).failed, Keys{"test_aside"});
}

TEST_F(Laptop, DownloadsAreNotCopiedIntoTheRepository) {
  const PytestProject repo(python, {});
  repo.must(
      "head -c 12M /dev/urandom > weights.bin; mkdir data; "
      "head -c 12M /dev/urandom | split -b 64k - data/");
  EXPECT_EQ(test(repo).status, 0);
  EXPECT_LT(parse_int(repo.must("du -sm .git | cut -f1")).value(), 6);
}

TEST_F(Laptop, SeesAFileThatGitOverlooksOrThatTheLastRunMade) {
  expect_seen("n", "echo 1 > n; git add n; git commit -qm n; git update-index --skip-worktree n");
  PytestProject repo(python, reading("../cache/n"));
  repo.command =
      "sh -c 'test -e ../cache || { mkdir ../cache; echo 1 > ../cache/n; }; " + repo.command + "'";
  EXPECT_EQ(test(repo).status, 0);
  repo.must("echo 2 > ../cache/n");
  EXPECT_EQ(test(repo).failed, Keys{"test_read"});
}

TEST_F(Laptop, ATestOfCTestThatFailedRunsUntilItPasses) {
  const Sandbox repo({{".gitignore", "build\n"},
                      {"CMakeLists.txt",
                       "cmake_minimum_required(VERSION 3.22)\nproject(p NONE)\nenable_testing()\n"
                       "add_test(a sh -c \"! kill -0 $(cat ../../pid)\")\nadd_test(b true)\n"}});
  const std::string test = "whittle test -- ctest --test-dir build";
  // The test fails while a process lives, which no file shows.
  const Result result = repo.shell("cmake -B build > /dev/null; sleep 60 & echo $! > ../pid; " +
                                   test + " > /dev/null || echo $?; kill $!; wait; " + test);
  EXPECT_TRUE(result.out.starts_with("8\n") && contains(result.out, "out of 1"))
      << result.out << result.err;
}

}  // namespace
}  // namespace whittle::test
