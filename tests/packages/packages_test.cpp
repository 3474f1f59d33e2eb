#include <gtest/gtest.h>

#include "base/path.h"
#include "support/sandbox.h"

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
                has(Strings{"libc", "libm", "libresolv"}, split(line, "\t.").front()))
        << line;
  }
  EXPECT_EQ(repo.must(in + "bin/whittle --version | cut -d' ' -f2"),
            repo.must("ls ../*.tar.gz | cut -d- -f2"));
  for (const char* library : {"libgit2", "libyaml", "krb5", "libssh2", "fmtlib", "elfutils", "zlib",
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
TEST_F(Packages, NothingNeedsANewerGlibcThanUbuntu2204s) {
  const bool renames = repo.must("getconf GNU_LIBC_VERSION") >= "glibc 2.38";
  pack("TGZ");
  const std::string newest = repo.must(
      "cd ..; tar -xzf *.tar.gz; cd whittle*/; objdump -p bin/* lib/*/* |"
      "grep -o 'GLIBC_.*' | sort -V | tail -1");
  EXPECT_GE(newest, "GLIBC_2.34");
  EXPECT_LE(newest, renames ? "GLIBC_2.38" : "GLIBC_2.35");
}

}  // namespace
}  // namespace whittle::test
