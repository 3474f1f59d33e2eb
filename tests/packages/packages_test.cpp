#include <gtest/gtest.h>

#include "base/path.h"
#include "support/python.h"

namespace whittle::test {
namespace {

class Packages : public testing::Test {
 protected:
  void pack(const std::string& kind) const {
    repo.must("cd ..; cpack --config " + build + "/CPackConfig.cmake -B packed -G " + kind +
              "; mv packed/whittle* .");
  }

  // scripts/loop records, collects, edits and decides with the programs on its PATH.
  void expect_whole_loop(const std::string& prefix) const {
    const std::string said = repo.must(
        "PATH=\"$PWD/../" + prefix + "/bin:/usr/bin:/bin\" '" WHITTLE_SOURCE "/scripts/loop' 2>&1");
    EXPECT_TRUE(contains(said, "3 of 3 recordings usable")) << said;
    EXPECT_TRUE(contains(said, "1 of 3 steps")) << said;
    EXPECT_TRUE(contains(said, "leaving out 3 of 4 tests")) << said;
  }

  const std::string build = "'" + std::string(parent_of(parent_of(WHITTLE_BINARY))) + "'";
  Sandbox repo{{}};
};

TEST_F(Packages, TheTarballRunsFromAnyFolderWithOnlyGlibc) {
  pack("TGZ");
  repo.must(
      "cd ..; sha256sum -c *.sha256; mkdir 'any where'; tar -xzf *.tar.gz -C 'any where' "
      "--strip-components=1");
  expect_whole_loop("any where");
  const std::string in = "cd '../any where'; ";
  const std::string found =
      repo.must(in + "ldd bin/* lib/whittle/libwhittle* > ../found; grep '=>' ../found");
  for (const std::string_view line : lines_of(found)) {
    EXPECT_TRUE(contains(line, "any where") ||
                has(Strings{"libc", "libm", "libdl", "libpthread"}, split(line, "\t.").front()))
        << line;
  }
  EXPECT_EQ(repo.must(in + "bin/whittle --version | cut -d' ' -f2"),
            repo.must("ls ../*.tar.gz | cut -d- -f2"));
  for (const char* library : {"libgit2", "libyaml", "libssh2", "fmtlib", "elfutils", "zlib",
                              "libzstd", "lz4", "cli11", "nlohmann-json3", "expat"})
    EXPECT_EQ(repo.shell(in + "test -s share/doc/whittle/licenses/" + library + ".txt").status, 0)
        << library;
}

TEST_F(Packages, TheDebRunsTheWholeLoop) {
  pack("DEB");
  repo.must("cd ..; dpkg-deb -x *.deb root");
  expect_whole_loop("root/usr");
  EXPECT_TRUE(repo.must("dpkg-deb -f ../*.deb Depends").starts_with("libc6 (>= 2."));
}

TEST_F(Packages, SoDoesAnInstallation) {
  repo.must("cmake --install " + build + " --prefix $PWD/../prefix");
  expect_whole_loop("prefix");
}

// Releases are built on Debian 12. A newer glibc's headers rename strtol and scanf, so a package
// that is built with them needs 2.38.
TEST_F(Packages, NothingNeedsANewerGlibcThan228) {
  const bool renames = repo.must("getconf GNU_LIBC_VERSION") >= "glibc 2.38";
  pack("TGZ");
  const std::string newest = repo.must(
      "cd ..; tar -xzf *.tar.gz; cd whittle*/; objdump -p bin/* lib/*/* |"
      "grep -o 'GLIBC_.*' | sort -V | tail -1");
  EXPECT_TRUE(newest.starts_with("GLIBC_2."));
  EXPECT_LE(parse_int(newest.substr(8)), renames ? 38 : 28) << newest;
}

// The root has only that glibc, and a Python that conda-forge built for it.
TEST_F(Packages, TestsAreRecordedAndLeftOutUnderGlibc228) {
  pack("TGZ");
  repo.base = repo.commit(
      {{kPipelineFile, "- {key: t, command: pytest}"},
       {".whittle.yaml", "tests: true"},
       {"calc.py", "def add(a, b):\n    return a + b\n\ndef mul(a, b):\n    return a * b\n"},
       {"test_calc.py",
        "import calc, os\n\ndef test_add():\n    assert calc.add(2, 3) == 5\n\ndef test_mul():\n"
        "    assert calc.mul(2, 3) == 6 and os.confstr('CS_GNU_LIBC_VERSION') == 'glibc 2.28'\n"}});
  repo.must(
      "cd ..; mkdir -p root/opt root/tmp; tar -xzf *.tar.gz -C root/opt --strip-components=1");
  repo.write({{"../old.sh",
               "for folder in /dev /proc " + tools_folder() +
                   " $PWD; do\n"
                   "  mkdir -p ../root$folder; mount --rbind $folder ../root$folder\n"
                   "done\nmkdir -p ../root/lib64; mount --bind " +
                   tool("glibc/x86_64-conda-linux-gnu/sysroot/lib64") +
                   " ../root/lib64\nexec unshare -R ../root -w $PWD /opt/bin/whittle \"$@\"\n"}});
  const std::string old = "TMPDIR=/tmp unshare -rm sh -e ../old.sh ";
  const std::string pytest = " -- " + test_python() + "-B -m pytest -q -p no:cacheprovider 2>&1";
  repo.must(old + "record --step t --tests --out /tmp/r" + pytest);
  repo.must(old + "collect --evidence /tmp/evidence /tmp/r");
  repo.edit("calc.py", "a + b", "a - b");
  repo.must(old + "generate --evidence /tmp/evidence --save-decision /tmp/d.json --base " +
            repo.base);
  const std::string said = repo.shell(old + "run --step t --decision /tmp/d.json" + pytest).out;
  EXPECT_TRUE(contains(said, "1 failed") && !contains(said, "1 passed")) << said;
  // An error is an exception, which must find its handler.
  EXPECT_EQ(repo.shell(old + "generate --pipeline absent.yml").status, 2);
}

}  // namespace
}  // namespace whittle::test
