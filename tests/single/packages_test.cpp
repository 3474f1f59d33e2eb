// Which tests an edit of what to install selects, and how a pytest job checks what it was given.
#include <fmt/core.h>

#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

using InstalledPackages = PythonTest;

constexpr const char* kInstalls =
    "bash -c 'exec -a uv cat uv.lock requirements.txt pyproject.toml' >/dev/null; ";

std::string lock_of(const std::string& used, const std::string& idle) {
  return "version = 1\n[[package]]\nname = 'big-vendor'\nversion = '" + used +
         "'\n[[package]]\nname = 'idle'\nversion = '" + idle + "'\n";
}

// `big-vendor` provides the module `vendor`, which one test imports. Nobody imports `idle`.
struct WithPackages : PytestProject {
  explicit WithPackages(const std::string& python, const std::string& before = "")
      : PytestProject(
            python,
            {{"requirements.txt", "big-vendor==1\nidle==1\n"},
             {"uv.lock", lock_of("1", "1")},
             {"pyproject.toml", "[project]\nname = 'lib'\ndependencies = ['big-vendor', 'idle']\n"},
             {"tests/test_a.py",
              "import importlib.metadata as m, importlib.util as u\n" +
                  functions({"test_vendor(): import vendor; assert vendor.SIZE == 1",
                             "test_optional(): assert not u.find_spec('extra')",
                             "test_asks(): assert not list(m.distributions(name='Asked-For'))"})}},
            before + "PYTHONPATH=../site PYTEST") {
    install("big_vendor", "1", "vendor.py");
    install("idle", "1", "idle.py");
    first = merge("--run-all");
  }

  void remove(const std::string& name) const {
    must("mkdir -p ../site; cd ../site; for info in " + name +
         "-*-info; do [ ! -d $info ] || rm -r $(cut -d, -f1 $info/RECORD) $info; done");
  }
  void install(const std::string& name, const std::string& version, const std::string& file,
               const std::string& entry_points = "") const {
    remove(name);
    must(
        fmt::format("cd ../site; info={0}-{1}.dist-info; mkdir $info; echo 'SIZE = {1}' >{2}; "
                    "echo {2},, >$info/RECORD; printf 'Name: {0}\\nVersion: {1}\\n' "
                    ">$info/METADATA; printf '{3}' >$info/entry_points.txt",
                    name, version, file, entry_points));
  }
};

TEST_F(InstalledPackages, OnlyAPackageThatTheJobUsedSelectsTests) {
  const WithPackages repo(python, kInstalls);
  ASSERT_EQ(repo.first.passed.size(), 4U) << repo.first.output;
  for (const char* text :
       {"# Held back.\nidle == 1  # too\n\nBig_Vendor==\\\n1\n", "big-vendor==1\nidle==2\n",
        "big-vendor==1\n", "big-vendor==1\nidle==1\nnew==1\n"})
    EXPECT_EQ(repo.selects({{"requirements.txt", text}}), Keys{}) << text;
  for (const char* text : {"big-vendor==2\nidle==1\n", "idle==1\n", "big-vendor[x]==1\nidle==1\n",
                           "big-vendor==1\nidle==1\nextra\n", "big-vendor==1\nidle==1\nasked.for\n",
                           "big-vendor==1\nidle==1\n-r more.txt\n", "big-vendor==1\nidle 1\n",
                           "big-vendor==1\nidle==1\nidle-2-py3-none-any.whl\n"})
    EXPECT_EQ(repo.selects({{"requirements.txt", text}}), repo.first.passed) << text;
  EXPECT_EQ(repo.selects({{"uv.lock", lock_of("1", "2")}}), Keys{});
  EXPECT_EQ(repo.selects({{"uv.lock", "revision = 3\n" + lock_of("1", "1")}}), Keys{});
  for (const std::string& text : {lock_of("2", "1"), lock_of("1", "1") + "[",
                                  "requires-python = '>=3.13'\n" + lock_of("1", "1")})
    EXPECT_EQ(repo.selects({{"uv.lock", text}}), repo.first.passed) << text;
  EXPECT_EQ(repo.selects("pyproject.toml", "'idle'", "'idle>1'"), Keys{});
  EXPECT_EQ(repo.selects("pyproject.toml", "vendor'", "vendor>1'"), repo.first.passed);
}

TEST_F(InstalledPackages, AJobThatInstallsNothingGoesByWhatItFindsInstalled) {
  WithPackages repo(python);
  EXPECT_EQ(repo.selects("pyproject.toml", "[project]", "[tool.hatch]\nx = 1\n[project]"), Keys{});
  EXPECT_EQ(repo.selects({{"poetry.lock", lock_of("2", "1")}}), Keys{});
  // Its packages may have come from the lock file, but only while the two agree.
  EXPECT_EQ(repo.selects({{"uv.lock", lock_of("2", "1")}}), repo.first.passed);
  repo.install("idle", "7", "idle.py");
  repo.merge("--run-all");
  EXPECT_EQ(repo.selects("requirements.txt", "idle==1", "idle==1\n-r more.txt"), Keys{});
  repo.commit({{"uv.lock", lock_of("2", "1")}});
  EXPECT_EQ(repo.build().passed, Keys{});
  repo.install("big_vendor", "2", "vendor.py");
  EXPECT_EQ(repo.build().failed, Keys{"test_vendor"});
}

TEST_F(InstalledPackages, OnlyItsRunnersTablesCountForAJobThatInstallsNothing) {
  const PytestProject repo(
      python,
      {{"pytest.ini", std::nullopt},
       {"pyproject.toml", "[tool.hatch]\nx = 1\n[tool.pytest.ini_options]\nminversion = '6'\n"}});
  EXPECT_EQ(repo.selects("pyproject.toml", "x = 1", "x = 2"), Keys{});
  EXPECT_EQ(repo.selects("pyproject.toml", "'6'", "'7'"), Keys{"test_aside"});
  EXPECT_EQ(repo.selects("pyproject.toml", "x = 1", "x ="), Keys{"test_aside"});
  EXPECT_EQ(repo.selects({{"pyproject.toml", std::nullopt}}), Keys{"test_aside"});
}

TEST_F(InstalledPackages, AnyKeyMayShapeAProjectThatIsInstalledItself) {
  WithPackages repo(python);
  repo.install("lib", "1", "tool.py");
  repo.must(R"(echo '{"url": "file:///lib"}' >../site/lib-1.dist-info/direct_url.json)");
  repo.merge("--run-all");
  EXPECT_EQ(repo.selects("pyproject.toml", "[project]", "[project]\nscripts.a = 'b:c'"),
            repo.first.passed);
}

TEST_F(InstalledPackages, AModuleThatNoPackageListsMayBeOfAny) {
  WithPackages repo(python);
  repo.must("rm -r ../site/big_vendor-1.dist-info");
  repo.merge("--run-all");
  EXPECT_EQ(repo.selects("requirements.txt", "vendor==1", "vendor==2"), repo.first.passed);
}

TEST_F(InstalledPackages, AnEggIsKnownByItsTopLevelNames) {
  WithPackages repo(python);
  repo.must(
      "cd ../site; rm -r big_vendor-1.dist-info; mkdir big_vendor-1-py3.egg-info; "
      "echo vendor >big_vendor-1-py3.egg-info/top_level.txt");
  repo.merge("--run-all");
  EXPECT_EQ(repo.selects("requirements.txt", "vendor==1", "vendor==2"), repo.first.passed);
  EXPECT_EQ(repo.selects("requirements.txt", "idle==1", "idle==2"), Keys{});
}

TEST_F(InstalledPackages, AnInstallersReadStartsTheStepAndSelectsNoTest) {
  WithPackages repo(python, kInstalls);
  EXPECT_EQ(repo.selects("requirements.txt", "idle==1", "idle==2"), Keys{});
  EXPECT_EQ(repo.selects({{"uv.lock", lock_of("1", "2")}}), Keys{});
  EXPECT_EQ(repo.selects({{"uv.lock", lock_of("2", "1")}}), repo.first.passed);
}

TEST_F(InstalledPackages, TheJobRunsEveryTestIfItWasGivenOtherPackagesThanThePlanAssumed) {
  WithPackages repo(python);
  repo.commit({{"uv.lock", lock_of("1", "2")}});
  repo.install("idle", "2", "idle.py");
  repo.install("new", "1", "new.py");
  const auto pruned = repo.build();
  EXPECT_EQ(pruned.passed, Keys{}) << pruned.output;
  EXPECT_EQ(pruned.status, 0) << pruned.output;

  const auto runs_all = [&](const std::string& named, const Keys& failed) {
    const auto run = repo.build();
    EXPECT_EQ(run.passed.size() + run.failed.size(), 4U) << run.output;
    EXPECT_EQ(run.failed, failed) << run.output;
    EXPECT_TRUE(contains(run.output, "running every test, since it has " + named)) << run.output;
  };
  repo.install("new", "1", "extra.py");
  runs_all("new==1", {"test_optional"});
  repo.install("new", "1", "new.pth");
  runs_all("new==1", {});
  repo.install("new", "1", "new.py", "[pytest11]\\nnew = new\\n");
  runs_all("new==1", {});
  repo.install("new", "1", "new.py", "[backends]\\nnew = new\\n");
  runs_all("new[", {});
  repo.remove("new");
  repo.install("big_vendor", "2", "vendor.py");
  runs_all("big_vendor==2 installed where the recording had big_vendor==1", {"test_vendor"});
  repo.remove("big_vendor");
  runs_all("nothing", {"test_vendor"});
}

TEST_F(InstalledPackages, ATestThatMainLeftOutStillUsesItsPackages) {
  WithPackages repo(python);
  repo.commit({{"lib/aside.py", functions({"lower(text): return text.casefold()"})}});
  EXPECT_EQ(repo.merge().passed, Keys{"test_aside"});
  EXPECT_EQ(repo.selects({{"uv.lock", lock_of("1", "2")}}), Keys{});
  EXPECT_EQ(repo.selects({{"uv.lock", lock_of("2", "1")}}), repo.first.passed);
}

}  // namespace
}  // namespace whittle::test
