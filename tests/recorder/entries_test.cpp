// The watch on host functions of an ordinary build must be as harmless as the rest of the recorder.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "support/recorded.h"

namespace whittle::test {
namespace {

// Threads, children and a signal handler all race into the same functions for the first time.
std::string racing_program() {
  std::string functions;
  std::string list;
  for (int i = 0; i < 300; ++i) {
    functions +=
        fmt::format("extern \"C\" double f{0}(long n, double x) {{ return n * {0} + x; }}\n", i);
    list += fmt::format("f{}, ", i);
  }
  return "#include <pthread.h>\n#include <setjmp.h>\n#include <signal.h>\n#include <stdio.h>\n"
         "#include <sys/time.h>\n#include <sys/wait.h>\n#include <unistd.h>\n" +
         functions + "double (*volatile all[])(long, double) = {" + list + R"(};
extern "C" __attribute__((noinline)) int never() { return puts("never"); }
__attribute__((noinline)) void thrower(int n) { if (n) throw n; }
jmp_buf back;
__attribute__((noinline)) void jumper() { longjmp(back, 1); }
pthread_barrier_t start;
double sum() { double total = 0; for (auto f : all) total += f(2, 0.5); return total; }
void* work(void* out) {
  sigset_t every; sigfillset(&every); pthread_sigmask(SIG_BLOCK, &every, nullptr);
  pthread_barrier_wait(&start);
  *(double*)out = sum();
  return nullptr;
}
int main(int n, char**) {
  if (n > 5) never();
  if (fork() == 0) _exit(sum() != 89850);
  signal(SIGALRM, [](int) { all[299](1, 1); });
  itimerval often{{0, 200}, {0, 200}}; setitimer(ITIMER_REAL, &often, nullptr);
  pthread_t threads[8]; double sums[8]; pthread_barrier_init(&start, nullptr, 8);
  for (int i = 0; i < 8; ++i) pthread_create(&threads[i], nullptr, work, &sums[i]);
  for (int i = 0; i < 8; ++i) if (pthread_join(threads[i], nullptr) || sums[i] != 89850) return 1;
  try { thrower(n); return 2; } catch (int) {}
  if (!setjmp(back)) jumper();
  int status = 1;
  while (wait(&status) < 0) continue;
  return status != 0;
}
)";
}

class Entries : public testing::TestWithParam<const char*> {};

TEST_P(Entries, ThreadsForksSignalsAndExceptionsAreUnharmed) {
  const Recorded repo({{"a", ""}}, {{"a.cpp", racing_program()}});
  repo.must(std::string(GetParam()) + " -pthread a.cpp -o app");
  const Result result = repo.record("a", "for i in $(seq 20); do setarch -R ./app; done");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.out + result.err, "");
  const Keys entered = repo.records('k');
  EXPECT_TRUE(entered.contains("f0") && entered.contains("f299") && entered.contains("_Z6jumperv"));
  EXPECT_FALSE(entered.contains("never"));
}

INSTANTIATE_TEST_SUITE_P(
    Each, Entries,
    testing::Values("c++ -O2", "c++ -O2 -fcf-protection -no-pie",
                    "c++ -O1 -falign-functions=16 -fsanitize=address,undefined",
                    "clang++-19 -O1 -fsanitize=thread"));

TEST(EntriesSwitch, TurnsTheWatchOffOrAddsFolders) {
  const Recorded repo({{"a", ""}}, {{"a.c", "int main(void) { return 0; }\n"}});
  repo.must("cc a.c -o app && mkdir ../outside && cp app ../outside");
  const auto watched = [&](const std::string& command) {
    repo.must("rm -rf ../recordings");
    repo.record("a", command);
    return repo.records('k').contains("main");
  };
  EXPECT_TRUE(watched("./app"));
  EXPECT_FALSE(watched("WHITTLE_FUNCTIONS=0 ./app"));
  EXPECT_FALSE(watched("../outside/app"));
  EXPECT_TRUE(watched("WHITTLE_FUNCTIONS=" + repo.scratch + "/outside ../outside/app"));
}

}  // namespace
}  // namespace whittle::test
