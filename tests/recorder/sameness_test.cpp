// A recorded job behaves as the plain one does.
#include <gtest/gtest.h>

#include <filesystem>

#include "base/shell_words.h"
#include "support/python.h"

namespace whittle::test {
namespace {

class Sameness : public PythonTest {
 protected:
  // `launcher` starts the job, with or without the recorder before it.
  void expect_same(const std::string& job, const std::string& launcher = "") const {
    const Result plain = repo.shell(launcher + " " + job);
    ASSERT_EQ(plain.status, 0) << plain.err;
    const Result recorded =
        repo.shell(launcher + " whittle-record --step a --out ../recordings -- " + job);
    EXPECT_EQ(std::tuple(recorded.status, recorded.out, recorded.err),
              std::tuple(0, plain.out, plain.err));
  }

  void expect_same_script(const std::string& text, const std::string& launcher = "") const {
    repo.write({{"job.py", text}});
    expect_same(python + "-B job.py", launcher);
  }

  // Runs `prelude`, and then becomes the rest of the command line.
  std::string after(const std::string& prelude) const {
    return python + "-c " +
           shell_quoted("import ctypes, os, signal, sys\n" + prelude +
                        "\nos.execvp(sys.argv[1], sys.argv[1:])");
  }

  Recorded repo{{{"a", ""}},
                {{"settings.py", "LIMIT = 1\n\n\ndef limit():\n    return LIMIT\n"},
                 {"opcode.py", "OWN = 1\n"}}};
};

TEST_F(Sameness, TheJobLeadsItsGroupAndGetsEverySignal) {
  expect_same_script(R"(import os, signal, time
print(os.getpgrp() == os.getpid())
for number in (signal.SIGXCPU, signal.SIGRTMIN + 1):
    signal.pthread_sigmask(signal.SIG_BLOCK, [number])
    os.killpg(int(os.environ["LEADER"]), number)
    print(signal.sigtimedwait([number], 20).si_signo, signal.sigtimedwait([number], 0.3))
)",
                     "setsid -w " + after("os.environ['LEADER'] = str(os.getpid())"));
}

TEST_F(Sameness, KillingTheGroupKillsTheJobsChildren) {
  // The pipe closes only when `sleep` is gone too.
  EXPECT_EQ(
      repo.must(
          R"(setsid whittle-record --step a --out ../r -- sh -c 'sleep 60 & sleep 1; echo $PPID; wait' |
{ read -r recorder; kill -KILL "-$recorder"; timeout 30 cat && echo closed; })"),
      "closed");
}

TEST_F(Sameness, AnInheritedAlarmIsTheJobs) {
  expect_same_script("import signal\nprint(signal.alarm(0) > 0)\n", after("signal.alarm(500)"));
}

TEST_F(Sameness, OrphansAreReaped) {
  expect_same(R"(bash -c 'daemon=$(sh -c "sleep 60 > /dev/null & echo \$!"); kill $daemon
for i in $(seq 300); do kill -0 $daemon 2> /dev/null || exit 0; sleep 0.1; done; exit 1')",
              after("ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)"));
}

TEST_F(Sameness, ALimitOnMemoryLeavesRoomAndTheRecordingWhole) {
  expect_same_script(
      "import resource, subprocess\nresource.setrlimit(resource.RLIMIT_AS, (128 << 20,) * 2)\n"
      "print(len(bytearray(20 << 20)), subprocess.call(['true']))\n");
  EXPECT_TRUE(repo.collect().starts_with("1 of 1"));
}

TEST_F(Sameness, ValgrindSeesNothingOfTheRecorder) {
  expect_same("valgrind -q --error-exitcode=9 cat settings.py");
}

TEST_F(Sameness, TheHooksDisplaceNoModuleAndCallNoMock) {
  expect_same_script(
      "import opcode, sys\nprint(opcode.OWN, sorted(sys.modules.keys() - {'sitecustomize'}))\n");
  std::filesystem::remove(repo.root + "/opcode.py");
  expect_same_script(R"(import sys, settings
from unittest import mock
def read(name):
    scope = sys._getframe().f_locals
    with mock.patch("sys._getframe", side_effect=ValueError), mock.patch("os.access") as access:
        found = getattr(settings, name), settings.limit(), open("settings.py").read()
    return found, scope["name"], access.call_count
print(read("LIMIT"))
)");
}

TEST_F(Sameness, TheJobCanHaveEveryMonitoringSlot) {
  const std::string claim =
      "import sys, settings\nfor tool in %s:\n    print(sys.monitoring.get_tool(tool))\n"
      "    sys.monitoring.use_tool_id(tool, 'own')\nsettings.limit()\n";
  expect_same_script(replace_all(claim, "%s", "4, 3"));
  EXPECT_TRUE(repo.records('P').contains("limit"));
  EXPECT_FALSE(contains(repo.collect(), "by whole files"));
  expect_same_script(replace_all(claim, "%s", "range(6)"));
  EXPECT_TRUE(contains(repo.collect(), "usable; Python by whole files"));
}

TEST_F(Sameness, AnUntestedVersionIsRecordedByWholeFiles) {
  // The hooks are written into the scratch folder, so the job can age them before its Python
  // starts.
  repo.record("a", "sed -i 's/<= (3, 15)/<= (3, 11)/' $WHITTLE_RECORDING/whittle_bytecode.py; " +
                       python + "-B -c 'import settings'");
  EXPECT_TRUE(contains(repo.collect(), "usable; Python by whole files"));
}

TEST_F(Sameness, AHookThatFailsRaisesNothing) {
  const Result result =
      repo.record("a",
                  "sed -i 's/^    raw, found = .*/    assert code.co_filename == "
                  "\"<probe>\"\\n&/' $WHITTLE_RECORDING/whittle_bytecode.py; " +
                      python + "-B -c 'import settings; print(settings.limit())'");
  EXPECT_EQ(std::tuple(result.status, result.out, result.err), std::tuple(0, "1\n", ""));
  EXPECT_TRUE(contains(repo.collect(), "usable; Python by whole files"));
}

TEST(Size, ADataSetOutsideTheCheckoutIsNotReadAgain) {
  const Recorded repo({{"a", ""}}, {{"big", std::string(2 << 20, 'a')}});
  repo.must("mkdir ../set; truncate -s 3M ../set/read; echo > ../set/listed; cp big ../set/copy");
  repo.record("a", "ls -l ../set; cat ../set/read ../set/copy > /dev/null");
  const Keys ids = repo.records('D');
  EXPECT_TRUE(ids.contains(repo.must("git hash-object big")));
  for (const char* file : {"read", "listed"})
    EXPECT_FALSE(ids.contains(repo.must(std::string("git hash-object ../set/") + file))) << file;
}

TEST(Size, RecordsBeyondTheMappedLogAreKept) {
  const Recorded repo({{"a", ""}}, {{"last", "1"}});
  repo.record(
      "a", "seq -f " + std::string(200, 'n') + "%g 50000 | xargs ls -d 2> /dev/null || cat last");
  EXPECT_GT(repo.records('S').size(), 50'000U);
  EXPECT_TRUE(repo.records('R').contains(repo.root + "/last"));
}

}  // namespace
}  // namespace whittle::test
