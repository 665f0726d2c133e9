// Times each walker on the same stacks, and prints the ratios.
// docs/walker.md has the method and the figures.
#include "Stack.h"

#include <absl/debugging/stacktrace.h>
#include <benchmark/benchmark.h>
#include <fpchain.h>
#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include <algorithm>
#include <chrono>
#include <dlfcn.h>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

namespace {

using Walk = int (*)(void **, int);

[[gnu::noinline]] int bareLoop(void **Pcs, int Max) {
  auto *Record = static_cast<void **>(__builtin_frame_address(0));
  int Count = 0;
  while (Count < Max) {
    Pcs[Count++] = Record[1];
    auto *Next = static_cast<void **>(Record[0]);
    if (Next <= Record)
      break;
    Record = Next;
  }
  return Count;
}

struct Walker {
  const char *Name;
  Walk Run;
  bool CrossesForeignFrames;
};

const Walker Walkers[] = {
    {"bare", bareLoop, false},
    {"fpchain",
     [](void **Pcs, int Max) -> int { return fpchain_backtrace(Pcs, Max); },
     true},
    {"abseil",
     [](void **Pcs, int Max) { return absl::GetStackTrace(Pcs, Max, 0); },
     false},
    {"libunwind", unw_backtrace, true},
    // libunwind has a function of the same name.
    {"glibc",
     reinterpret_cast<Walk>(
         dlsym(dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD), "backtrace")),
     true}};

enum class Caches { Warm, Cold, First };

struct Case {
  int Depth;
  bool Foreign;
  Caches State;
  int Threads;

  std::string name() const {
    const char *States[] = {"warm", "cold", "first"};
    return std::string(Foreign ? "foreign/" : "chain/") +
           States[static_cast<int>(State)] + "/depth:" + std::to_string(Depth) +
           "/on:" + std::to_string(Threads);
  }
};

thread_local std::function<void()> AtTop;

/// Runs Body above Depth frames. With Foreign, one in four is, at random.
void onStack(const Case &C, std::function<void()> Body) {
  std::mt19937 Random(C.Depth);
  std::vector<step> Steps(C.Depth);
  for (step &S : Steps)
    S = C.Foreign && Random() % 4 == 0
            ? foreign_steps[Random() % FOREIGN_FUNCTIONS]
            : compiled_steps[Random() % COMPILED_FUNCTIONS];
  if (C.Foreign)
    Steps.back() = foreign_steps[0];
  Steps.push_back({[](const step *) { AtTop(); }});
  AtTop = std::move(Body);
  Steps[0].function(Steps.data());
}

double secondsOf(const Walker &W, std::vector<void *> &Pcs) {
  using Clock = std::chrono::steady_clock;
  Clock::now();
  auto Before = Clock::now(), Start = Clock::now();
  W.Run(Pcs.data(), Pcs.size());
  std::chrono::duration<double> Taken = Clock::now() - Start - (Start - Before);
  return std::max(Taken.count(), 1e-9);
}

/// Pushes the stack and the walker's tables out of the first two cache levels.
void evictCaches() {
  thread_local std::vector<char> Ballast(4 << 20);
  for (size_t I = 0; I < Ballast.size(); I += 64)
    ++Ballast[I];
  benchmark::ClobberMemory();
}

/// The first walk of a new process, page faults and all.
double secondsInNewProcess(const Walker &W, const Case &C) {
  std::string Command = "/proc/" + std::to_string(getpid()) + "/exe --first " +
                        std::to_string(&W - Walkers) + " " +
                        std::to_string(C.Depth) + (C.Foreign ? " 1" : " 0");
  // NOLINTNEXTLINE(bugprone-command-processor): only numbers go into it.
  FILE *Child = popen(Command.c_str(), "r");
  double Seconds = 0;
  if (!Child || fread(&Seconds, sizeof Seconds, 1, Child) != 1 || pclose(Child))
    abort();
  return Seconds;
}

int reportFirstWalk(char **Arguments) {
  Case C{std::stoi(Arguments[1]), *Arguments[2] == '1', Caches::First, 1};
  std::vector<void *> Pcs(C.Depth);
  onStack(C, [&] {
    double Seconds = secondsOf(Walkers[std::stoi(Arguments[0])], Pcs);
    fwrite(&Seconds, sizeof Seconds, 1, stdout);
  });
  return 0;
}

/// A fast walker that is wrong proves nothing. The first entries differ.
bool agreesWithGlibc(const Walker &W, int Depth) {
  std::vector<void *> Got(Depth), Want(Depth + 4);
  std::end(Walkers)[-1].Run(Want.data(), Want.size());
  return W.Run(Got.data(), Depth) == Depth &&
         std::search(Want.begin(), Want.end(), Got.begin() + 2, Got.end()) !=
             Want.end();
}

void measure(benchmark::State &State, const Walker &W, const Case &C) {
  std::vector<void *> Pcs(C.Depth);
  onStack(C, [&] {
    if (!agreesWithGlibc(W, C.Depth))
      State.SkipWithError("wrong stack");
    for ([[maybe_unused]] auto Iteration : State) {
      if (C.State == Caches::Warm) {
        benchmark::DoNotOptimize(W.Run(Pcs.data(), C.Depth));
      } else if (C.State == Caches::Cold) {
        evictCaches();
        State.SetIterationTime(secondsOf(W, Pcs));
      } else {
        State.SetIterationTime(secondsInNewProcess(W, C));
      }
    }
  });
}

/// Keeps the median of each benchmark's repetitions, for one table at the end.
class Table : public benchmark::BenchmarkReporter {
public:
  bool Failed = false;

  bool ReportContext(const Context &) override { return true; }

  void ReportRuns(const std::vector<Run> &Runs) override {
    for (const Run &R : Runs) {
      if (R.error_occurred) {
        fprintf(stderr, "%s: %s\n", R.benchmark_name().c_str(),
                R.error_message.c_str());
        Failed = true;
      } else if (R.run_type == Run::RT_Iteration) {
        // Times by hand are averaged over the threads; CPU time is summed.
        bool ByHand = R.run_name.time_type == "manual_time";
        Times[R.run_name.function_name].push_back(
            ByHand ? R.GetAdjustedRealTime() * R.threads
                   : R.GetAdjustedCPUTime());
      }
    }
  }

  void print(const std::vector<Case> &Cases) {
    printf("%-30s", "ns a walk");
    for (const Walker &W : Walkers)
      printf("%10s", W.Name);
    printf("%8s%12s\n", "/bare", "/libunwind");
    for (const Case &C : Cases) {
      double Own = median(C, "fpchain");
      if (!Own)
        continue;
      printf("%-30s", C.name().c_str());
      for (const Walker &W : Walkers)
        printCell(10, 0, median(C, W.Name));
      for (auto [Width, Other] : {std::pair(8, "bare"), {12, "libunwind"}})
        printCell(Width, 2, median(C, Other) ? Own / median(C, Other) : 0);
      printf("\n");
    }
  }

private:
  static void printCell(int Width, int Decimals, double Value) {
    Value ? printf("%*.*f", Width, Decimals, Value) : printf("%*s", Width, "-");
  }

  double median(const Case &C, const char *Walker) {
    std::vector<double> &All = Times[C.name() + "/" + Walker];
    std::sort(All.begin(), All.end());
    return All.empty() ? 0 : All[All.size() / 2];
  }

  std::map<std::string, std::vector<double>> Times;
};

std::vector<Case> registerCases() {
  std::vector<Case> Cases;
  for (bool Foreign : {false, true})
    for (Caches State : {Caches::Warm, Caches::Cold, Caches::First})
      for (int Threads = 1; Threads <= 2 - (State == Caches::First); ++Threads)
        for (int Depth : {8, 64, 640, 6400})
          Cases.push_back({Depth, Foreign, State, Threads});
  for (const Case &C : Cases) {
    for (const Walker &W : Walkers) {
      if (C.Foreign && !W.CrossesForeignFrames)
        continue;
      auto *B = benchmark::RegisterBenchmark((C.name() + "/" + W.Name).c_str(),
                                             measure, std::cref(W), C);
      B->Threads(C.Threads);
      if (C.State != Caches::Warm)
        B->UseManualTime()->Iterations(C.State == Caches::Cold ? 20 : 1);
    }
  }
  return Cases;
}

} // namespace

int main(int Count, char **Arguments) {
  if (Count == 5 && Arguments[1] == std::string("--first"))
    return reportFirstWalk(Arguments + 2);
  std::string Defaults[] = {"--benchmark_enable_random_interleaving=true",
                            "--benchmark_repetitions=9",
                            "--benchmark_min_time=0.01"};
  std::vector<char *> All(Arguments, Arguments + Count);
  for (std::string &Default : Defaults)
    All.insert(All.begin() + 1, Default.data());
  Count = All.size();
  benchmark::Initialize(&Count, All.data());
  if (benchmark::ReportUnrecognizedArguments(Count, All.data()))
    return 2;
  std::vector<Case> Cases = registerCases();
  Table Results;
  benchmark::RunSpecifiedBenchmarks(&Results);
  Results.print(Cases);
  return Results.Failed;
}
