#include <gtest/gtest.h>

#include "support/recorded.h"

namespace whittle::test {
namespace {

Files data() {
  return {{"d/a", "a\n"},     {"d/b", "b\n"},       {"e/c", "c\n"},
          {"e/spare", "s\n"}, {"README.md", "r\n"}, {"more", "m\n"}};
}

TEST(Files, ReadsLookUpsAndListingsSelectTheirSteps) {
  const Recorded repo({{"read", "cd d; cat ../d/./a"},
                       {"stat", "test -f d/b"},
                       {"seek", "test ! -e e/new"},
                       {"list", "ls d"}},
                      data());
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"d/a", "x"}}), Keys{"read"});
  EXPECT_EQ(repo.runs_for({{"d/b", std::nullopt}}), (Keys{"stat", "list"}));
  EXPECT_EQ(repo.runs_for({{"e/new", "x"}}), Keys{"seek"});
  EXPECT_EQ(repo.runs_for({{"d/deep/er/f", "x"}}), Keys{"list"});
  EXPECT_EQ(repo.runs_for({{"README.md", "x"}}), Keys{});
  EXPECT_EQ(repo.runs_for({{"e/spare", "x"}}).size(), 4U);
  repo.must("chmod +x d/a");
  EXPECT_EQ(repo.runs_for({}), Keys{"read"});
}

TEST(Files, LinksInAndOutOfTheCheckoutAreFollowed) {
  Recorded repo(
      {{"inside", "cat link/a"}, {"outside", "ln -s $PWD/e ../gone; cat ../gone/c; rm ../gone"}},
      data());
  repo.must("ln -s d link");
  repo.base = repo.commit();
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"d/a", "x"}}), Keys{"inside"});
  EXPECT_EQ(repo.runs_for({{"e/c", "x"}}), Keys{"outside"});
  repo.must("ln -sfn e link");
  EXPECT_TRUE(repo.runs_for({}).contains("inside"));
}

TEST(Files, InstalledCopyMapsBackWithItsFolder) {
  const Recorded repo({{"copy", "cat ../site/d/a; ls ../site/d"}, {"other", "cat e/c"}}, data());
  repo.must("mkdir ../site && cp -r d ../site");
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"d/a", "x"}}), Keys{"copy"});
  EXPECT_EQ(repo.runs_for({{"d/new", "x"}}), Keys{"copy"});
}

TEST(Files, CopiesThatWereRewrittenDeletedOrOnlyListedAreKnownByName) {
  const Recorded repo(
      {{"copy", "cat ../x/d/a ../x/d/b; rm ../x/d/b; ls ../y/e"}, {"other", "cat d/a d/b; ls e"}},
      data());
  repo.must("mkdir ../x ../y && cp -r d ../x && echo more >> ../x/d/a && cp -r e ../y");
  repo.record_all();
  for (const char* path : {"d/a", "d/b", "e/new"})
    EXPECT_EQ(repo.runs_for({{path, "x"}}), (Keys{"copy", "other"})) << path;
}

TEST(Files, ReusedLinksAndNamesBehindLinksAreFollowed) {
  const Recorded repo(
      {{"a",
        "for f in a b; do ln -s $PWD/d/$f ../cur; cat ../cur; rm ../cur; done; test ! -e ../l/new"},
       {"other", "cat d/b; ls e"}},
      data());
  repo.must("ln -s $PWD/e ../l");
  repo.record_all();
  for (const char* path : {"d/b", "e/new"})
    EXPECT_EQ(repo.runs_for({{path, "x"}}), (Keys{"a", "other"})) << path;
}

TEST(Files, ADirtyCheckoutIsUnusableButTheJobsOwnEditsAreNot) {
  const Recorded repo({{"dirty", "cat d/a"}, {"edits", "sleep 0.1; echo x >> d/b"}}, data());
  repo.must("echo x >> d/a; sleep 0.1");
  const std::string summary = repo.record_all();
  EXPECT_TRUE(summary.starts_with("1 of 2") &&
              contains(summary, "d/a was not as the commit has it"))
      << summary;
}

TEST(Files, AStepThatReadsEverythingMakesNothingKnown) {
  const Recorded repo({{"lint", "cat d/* e/* more README.md"}, {"other", "true"}}, data());
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"d/a", "x"}}), (Keys{"lint", "other"}));
}

TEST(Processes, EveryWayOfStartingOneIsFollowed) {
  const Recorded repo({{"a", "true"}}, {{"p.c", R"(#define _GNU_SOURCE
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
static void* probe(void* n) {
  char name[32];
  for (int i = 0; i < 2000; ++i) sprintf(name, "t%ld-%d", (long)n, i), access(name, 0);
  return 0;
}
int main(void) {
  char* none[] = {0};
  clearenv();
  system("test -e by-system");
  pclose(popen("test -e by-popen", "r"));
  pid_t child;
  posix_spawnp(&child, "test", 0, 0, (char*[]){"test", "-e", "by-spawn", 0}, none);
  if (!vfork()) execle("/bin/sh", "sh", "-c", "test -e by-execle", (char*)0, none);
  if (!fork()) execlp("test", "test", "-e", "by-execlp", (char*)0);
  if (!fork()) execv("/usr/bin/test", (char*[]){"test", "-e", "by-execv", 0});
  if (!fork()) access("by-killed", 0), raise(SIGKILL);
  syscall(SYS_openat, -100, "by-syscall", 0);
  pthread_t threads[4];
  for (long n = 0; n < 4; ++n) pthread_create(&threads[n], 0, probe, (void*)n);
  for (int n = 0; n < 4; ++n) pthread_join(threads[n], 0);
  while (wait(0) > 0) {}
  _exit(0);
})"}});
  repo.must("cc -w -fno-plt p.c -o ../p");
  EXPECT_EQ(repo.record("a", "../p").status, 0);
  Keys paths = repo.records('S');
  paths.merge(repo.records('R'));
  for (const char* route :
       {"system", "popen", "spawn", "execle", "execlp", "execv", "killed", "syscall"}) {
    EXPECT_TRUE(paths.contains(repo.root + "/by-" + route)) << route;
  }
  std::erase_if(paths, [&](auto& path) { return !path.starts_with(repo.root + "/t"); });
  EXPECT_EQ(paths.size(), 8000U);
  EXPECT_TRUE(repo.collect().starts_with("1 of 1"));
}

// Where the kernel refuses io_uring, a program that then submits work must still be distrusted.
TEST(Processes, ARingThatOnlyPollsLeavesTheRecordingUsable) {
  const Recorded repo({{"a", "../p"}}, {{"p.c", R"(
#include <linux/io_uring.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char** argv) {
  struct io_uring_params ring = {0};
  const int polls = argv[1][0] == 'p', fd = syscall(SYS_io_uring_setup, 256, &ring);
  if (fd >= 0) {
    struct io_uring_sqe* queue = mmap(0, 256 * sizeof *queue, 3, MAP_SHARED, fd, IORING_OFF_SQES);
    queue[0].opcode = IORING_OP_EPOLL_CTL;
    queue[255].opcode = polls ? IORING_OP_EPOLL_CTL : IORING_OP_OPENAT;
  }
  if (fd >= 0 || !polls) syscall(SYS_io_uring_enter, fd, 1, 0, 0, 0, 0);
  return 0;
})"}});
  repo.must("cc -w p.c -o ../p");
  repo.record("a", "../p polls");
  EXPECT_TRUE(repo.collect().starts_with("1 of 1"));
  repo.record("a", "../p opens");
  EXPECT_TRUE(contains(repo.collect(), "used io_uring"));
}

TEST(Processes, ThreadsThatForkWhileOthersRecordLoseNothing) {
  const Recorded repo({{"a", "true"}}, {{"p.c", R"(#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
extern char** environ;
static void* work(void* n) {
  char name[32];
  for (int i = 0; i < 1000; ++i) {
    pid_t child = 0;
    sprintf(name, "t%ld-%d", (long)n, i);
    if (i % 100 == 0) {
      posix_spawnp(&child, "test", 0, 0, (char*[]){"test", "-e", name, 0}, environ);
    } else if (i % 25 != 0) {
      access(name, 0);
    } else if (!(child = fork())) {
      _exit(access(name, 0));
    }
    if (child) waitpid(child, 0, 0);
  }
  return 0;
}
int main(void) {
  pthread_t threads[8];
  for (long n = 0; n < 8; ++n) pthread_create(&threads[n], 0, work, (void*)n);
  for (int n = 0; n < 8; ++n) pthread_join(threads[n], 0);
})"}});
  repo.must("cc -w p.c -o ../p");
  EXPECT_EQ(repo.record("a", "../p").status, 0);
  Keys paths = repo.records('S');
  paths.merge(repo.records('R'));
  std::erase_if(paths, [&](auto& path) { return !path.starts_with(repo.root + "/t"); });
  EXPECT_EQ(paths.size(), 8000U);
  EXPECT_TRUE(repo.collect().starts_with("1 of 1"));
}

TEST(Processes, OneThatCannotBeFollowedIsNamedUnlessHarmless) {
  const Recorded repo(
      {{"static", "../alone"},
       {"client", "../docker"},
       {"listed", "../fine"},
       {"silent", "WHITTLE_RECORDING=/none /bin/true"}},
      {{"p.c", "int main(void) { return 0; }"}, {".whittle.yaml", "harmless: [fine]\n"}});
  repo.must("cc -static p.c -o ../alone && cp ../alone ../fine && cp /bin/true ../docker");
  const std::string summary = repo.record_all();
  EXPECT_TRUE(summary.starts_with("1 of 4")) << summary;
  for (const char* cause : {"alone, which is static", "docker, which has its work done elsewhere",
                            "true, which reports to another recorder"})
    EXPECT_TRUE(contains(summary, cause)) << summary;
}

TEST(HostCode, RunsTheStepsThatLoadedTheBinaryUnderAnyName) {
  const Recorded repo({{"built", "build/app"}, {"installed", "../renamed"}, {"other", "true"}},
                      {{"CMakeLists.txt", "project(p C)\nadd_executable(app app.c)\n"},
                       {"app.c",
                        "static int used(void) { return 0; }\nint unused(void) { return 1; }\nint "
                        "main(void) { return used(); }\n"}});
  repo.must(
      "cmake -B build -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "
      "-DCMAKE_C_FLAGS=-finstrument-functions -DCMAKE_EXE_LINKER_FLAGS=-Wl,--build-id=none"
      " && ninja -C build && whittle map --strict --build-dir build --out ../map.gz && strip "
      "build/app -o ../renamed");
  repo.record("built", "build/app");
  EXPECT_EQ(repo.records('H'), (Keys{"main", "used"}));
  repo.record_all("--map ../map.gz");
  EXPECT_EQ(repo.runs_for("app.c", "return 0", "return 2"), (Keys{"built", "installed"}));
}

TEST(Files, TheTargetOfARenameAndAFolderOnTheWayCount) {
  const Recorded repo({{"rename", "echo 1 > ../new; perl -e 'rename q(../new), q(made/table)'"},
                       {"through", "cat out/../data"},
                       {"reads", "cat made/table out/.keep"}},
                      {{"made/table", "1\n"}, {"out/.keep", ""}, {"data", ""}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"made/table", "2\n"}}), (Keys{"rename", "reads"}));
  EXPECT_EQ(repo.runs_for({{"out/.keep", std::nullopt}}), (Keys{"through", "reads"}));
}

TEST(Files, WhatLibcOpensForItselfCounts) {
  const Recorded repo(
      {{"text", "cc hello.c -o ../hello; ../hello"},
       {"zone", "TZDIR=zones TZ=Here date"},
       {"reads", "cat po/de/* zones/*"}},
      {{"po/de/hello.mo", ""},
       {"zones/Here", ""},
       {"hello.c",
        "#include <libintl.h>\nint main(void) { bindtextdomain(\"hello\", \"po\"); }\n"}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"po/de/hello.mo", "1"}}), (Keys{"text", "reads"}));
  EXPECT_EQ(repo.runs_for({{"zones/Here", "1"}}), (Keys{"zone", "reads"}));
}

TEST(Files, AJobThatAsksForItsEventIsNotExcusedUnlessItsOwnerVouches) {
  const std::string asks = "sh ci/asks.sh";
  const Recorded repo(
      {{"asks", asks}, {"vouched", asks}, {"plain", "sh ci/plain.sh"}, {"env", "true"}},
      {{"ci/asks.sh", "test \"$GITHUB_EVENT_NAME\" != pull_request || cat news\n"},
       {"ci/plain.sh", "# Not $GITHUB_REF.\necho $GITHUB_REFERENCE\n"},
       {"notes.md", ""}},
      {{"vouched", "whittle: {same_on_main: true}"},
       {"env", "env: {PR: $BUILDKITE_PULL_REQUEST}"}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"notes.md", "1"}}), (Keys{"asks", "env"}));
}

}  // namespace
}  // namespace whittle::test
