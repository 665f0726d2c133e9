// Throws through ten of 10,000 functions, chosen at random.
#include <random>

namespace {

constexpr int Frames = 10, Sites = 10000, Paths = 4096;

struct Step {
  void (*Call)(const Step *);
};

template <int Number> void site(const Step *Path) {
  Path->Call(Path + 1);
  asm volatile("" : : "i"(Number));
}

template <int... Numbers>
std::vector<Step> makePaths(std::integer_sequence<int, Numbers...>) {
  static const Step All[] = {{site<Numbers>}...};
  // NOLINTNEXTLINE(bugprone-random-generator-seed): each run has one order
  std::minstd_rand Random;
  std::vector<Step> Steps;
  for (int I = 0; I < Paths; ++I) {
    for (int Frame = 1; Frame < Frames; ++Frame)
      Steps.push_back(All[Random() % Sites]);
    Steps.push_back({[](const Step *) { throw 1; }});
  }
  return Steps;
}

} // namespace

extern "C" void catch_sites(long Count) {
  static const auto Steps = makePaths(std::make_integer_sequence<int, Sites>());
  while (Count > 0)
    try {
      const Step *Path = &Steps[Count % Paths * Frames];
      Path->Call(Path + 1);
    } catch (int) {
      --Count;
    }
}
