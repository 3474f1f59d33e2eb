#include <gtest/gtest.h>

#include <csignal>

#include "support/recorded.h"

namespace whittle::test {
namespace {

constexpr const char* kRecord = "whittle-record --step a --out ../recordings -- ";

class Harm : public testing::Test {
 protected:
  Recorded repo{{{"a", "true"}}, {}};
};

TEST_F(Harm, StatusStreamsAndSignalsAreKept) {
  const Result piped =
      repo.shell(std::string("echo in | ") + kRecord + "sh -c 'cat; echo err >&2; exit 7'");
  EXPECT_EQ(std::tuple(piped.status, piped.out, piped.err), std::tuple(7, "in\n", "err\n"));
  EXPECT_EQ(repo.record("a", "kill -USR1 $$").status, 128 + SIGUSR1);
  EXPECT_EQ(repo.shell(std::string(kRecord) + "no-such-program").status, 127);
  EXPECT_EQ(repo.record("a", "trap 'exit 5' TERM; kill $PPID; while :; do :; done").status, 5);
}

TEST_F(Harm, OnlyTwoVariablesAndNoDescriptorsAreAdded) {
  const std::string look =
      "sh -c 'env | grep -v -e ^LD_AUDIT= -e ^WHITTLE_RECORDING= | sort; ls /proc/self/fd; exec "
      "grep SigBlk /proc/self/status'";
  EXPECT_EQ(repo.must("LD_PRELOAD=libm.so.6 " + (kRecord + look)),
            repo.must("LD_PRELOAD=libm.so.6 " + look));
}

TEST_F(Harm, TheTerminalIsKept) {
  EXPECT_EQ(repo.must(std::string("python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' ") +
                      kRecord + "sh -c 'test -t 0 && test -t 1 && echo terminal'"),
            "terminal");
}

TEST_F(Harm, SanitizedProgramsRunAndAreFollowed) {
  repo.write(
      {{"p.c",
        "#include <stdio.h>\nint main(int n, char** v) { return fclose(fopen(v[1], \"r\")); }"},
       {"by-asan", ""},
       {"by-lsan", ""},
       {"by-tls", ""}});
  repo.write({{"tls.c",
               "__thread char big[300000] __attribute__((tls_model(\"initial-exec\")));\nchar* "
               "get(void) { return big; }"}});
  repo.must(
      "cc -shared -fPIC tls.c -o ../libtls.so && cc -fsanitize=address p.c -o ../p && cc "
      "-fsanitize=leak p.c -o ../leak");
  const Result result = repo.record(
      "a", "../p by-asan; ../leak by-lsan; LD_PRELOAD=../libtls.so cat by-tls; ldd ../p");
  EXPECT_EQ(std::pair(result.status, result.err), std::pair(0, std::string()));
  for (const char* file : {"/by-asan", "/by-lsan", "/by-tls"})
    EXPECT_TRUE(repo.records('R').contains(repo.root + file)) << file;
  EXPECT_EQ(repo.records('!'), Keys{});
}

TEST_F(Harm, ADynamicProgramWithThreadLocalsAndNoLibraryRuns) {
  repo.write({{"p.c",
               "__thread int status = 7;\nvoid _start(void) { __asm__ volatile(\"syscall\" : : "
               "\"a\"(60), \"D\"(status)); }"}});
  repo.must("cc -nostdlib -pie -fPIE p.c -o ../p");
  const Result result = repo.record("a", "../p");
  EXPECT_EQ(std::pair(result.status, result.err), std::pair(7, std::string()));
  EXPECT_EQ(repo.records('U').size(), 1U);
}

TEST_F(Harm, ASignalToTheGroupArrivesOnce) {
  repo.write(
      {{"count.py",
        "import os, signal\nsignal.pthread_sigmask(signal.SIG_BLOCK, [15])\nos.killpg(0, 15)\n"
        "print([bool(signal.sigtimedwait([15], 0.5)) for _ in range(2)])\n"}});
  EXPECT_EQ(repo.must(std::string("setsid -w ") + kRecord + "python3 count.py"), "[True, False]");
}

TEST_F(Harm, CommandRunsUnrecordedWhenRecordingIsImpossible) {
  for (const std::string start :
       {"WHITTLE_RECORD=0 whittle-record --out ../recordings", "whittle-record --out /proc/none",
        "ulimit -f 100; whittle-record --out ../recordings", "cd /; whittle-record --out /proc"}) {
    const Result result = repo.shell(start + " --step a -- sh -c 'echo ran$LD_AUDIT; exit 3'");
    EXPECT_EQ(std::pair(result.status, result.out), std::pair(3, std::string("ran\n"))) << start;
    EXPECT_TRUE(contains(result.err, "running unrecorded")) << result.err;
  }
}

TEST_F(Harm, RecordingsBelongToTheOwnerOfTheirFolder) {
  const std::string owner =
      repo.must("mkdir out; chown 1234 out 2>/dev/null || true; stat -c %u out");
  EXPECT_EQ(
      repo.must(
          "whittle-record --step a --out out/new -- true; find out -printf '%U\\n' | uniq -c"),
      "3 " + owner);
}

// Debian 12's python3 is 3.11, whose sys.settrace fails if a thread gets in while it is audited.
TEST_F(Harm, ThreadsMaySetTraceFunctionsAtOnce) {
  const Result result = repo.shell(std::string(kRecord) + R"(python3 -c '
import sys, threading
sys.setswitchinterval(1e-6)
def trace():
    for _ in range(200000): sys.settrace(None)
for _ in range(4): threading.Thread(target=trace).start()')");
  EXPECT_EQ(std::pair(result.status, result.err), std::pair(0, std::string()));
}

TEST_F(Harm, NeedsOnlyGlibc) {
  const std::string needed = repo.must(
      "cd $(dirname $(command -v whittle-record)); readelf -d whittle-record libwhittle-record.so "
      "| grep NEEDED");
  for (const std::string_view line : lines_of(needed))
    EXPECT_TRUE(contains(line, "[libc.so") || contains(line, "[libm.so") ||
                contains(line, "[libdl.so") || contains(line, "[libpthread.so") ||
                contains(line, "[ld-linux"))
        << line;
}

}  // namespace
}  // namespace whittle::test
