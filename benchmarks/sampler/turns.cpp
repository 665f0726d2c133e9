// usage: turns THREADS ROUNDS
//
// A difference of 1% drowns in the noise between two processes, so this one
// takes turns: the same work unsampled, under an empty handler and under the
// sampler. It prints, as JSON, the process's CPU time for each turn, which
// includes the sampler's thread, and each thread's CPU time while sampled.
#include "EmptyHandler.h"
#include "Workload.h"

#include <ctime>
#include <fpchain.h>
#include <pthread.h>
#include <string>
#include <thread>
#include <vector>

namespace {

enum Mode { Unsampled, Empty, Sampled, Modes };

/// The work of one turn, among all threads.
constexpr long TurnUnits = 500000;

pthread_barrier_t Barrier;
int Rounds;

double seconds(clockid_t Clock) {
  timespec Now;
  clock_gettime(Clock, &Now);
  return double(Now.tv_sec) + double(Now.tv_nsec) / 1e9;
}

/// The order rotates, so that no mode always follows the same one.
Mode modeOf(int Turn) { return Mode((Turn + Turn / Modes) % Modes); }

void work(int Index, long Units, double &SampledSeconds) {
  pthread_setname_np(pthread_self(), ("t" + std::to_string(Index)).c_str());
  EmptyHandler Handler;
  for (int Turn = 0; Turn != Modes * Rounds; ++Turn) {
    pthread_barrier_wait(&Barrier);
    Handler.enable(modeOf(Turn) == Empty);
    double Start = seconds(CLOCK_THREAD_CPUTIME_ID);
    workload::run(Units);
    if (modeOf(Turn) == Sampled)
      SampledSeconds += seconds(CLOCK_THREAD_CPUTIME_ID) - Start;
    Handler.enable(false);
    pthread_barrier_wait(&Barrier);
  }
}

void printList(const char *Key, const std::vector<double> &Values, char End) {
  printf("\"%s\": [", Key);
  for (size_t I = 0; I != Values.size(); ++I)
    printf("%s%.9f", I ? ", " : "", Values[I]);
  printf("]%c\n", End);
}

} // namespace

int main(int argc, char **argv) {
  int Count = argc == 3 ? int(strtol(argv[1], nullptr, 10)) : 0;
  Rounds = argc == 3 ? int(strtol(argv[2], nullptr, 10)) : 0;
  if (Count < 1 || Rounds < 1 || fpchain_profile_stop()) {
    fputs("usage: turns THREADS ROUNDS\n", stderr);
    return 2;
  }
  pthread_barrier_init(&Barrier, nullptr, Count + 1);
  std::vector<double> PerThread(Count), PerTurn[Modes];
  std::vector<std::thread> Threads;
  Threads.reserve(Count);
  // Unequal shares, from two thirds of the mean to four thirds.
  for (int I = 0; I != Count; ++I)
    Threads.emplace_back(
        work, I, TurnUnits * (2 * Count + 2 * I + 1) / 3 / Count / Count,
        std::ref(PerThread[I]));
  for (int Turn = 0; Turn != Modes * Rounds; ++Turn) {
    if (modeOf(Turn) == Sampled && fpchain_profile_start(nullptr))
      abort();
    double Start = seconds(CLOCK_PROCESS_CPUTIME_ID);
    pthread_barrier_wait(&Barrier);
    pthread_barrier_wait(&Barrier);
    // This writes out the last samples, which is part of their cost.
    if (modeOf(Turn) == Sampled)
      fpchain_profile_stop();
    PerTurn[modeOf(Turn)].push_back(seconds(CLOCK_PROCESS_CPUTIME_ID) - Start);
  }
  for (std::thread &T : Threads)
    T.join();
  puts("{");
  printList("unsampled", PerTurn[Unsampled], ',');
  printList("empty", PerTurn[Empty], ',');
  printList("sampled", PerTurn[Sampled], ',');
  printList("threads", PerThread, '}');
}
