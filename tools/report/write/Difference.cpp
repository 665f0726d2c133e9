// --diff in text. page/data/change.ts has the same test for noise, and
// docs/report.md explains it.
#include "Functions.h"
#include "Output.h"
#include "Words.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"
#include <cmath>

using namespace llvm;

namespace fpchain::report {
namespace {

constexpr double Deviations = 3;

/// One function's cost in one of the profiles.
struct Part {
  const Event &Of;
  Cost C;

  double share() const { return Of.percent(C) / 100; }
  double allSamples() const { return double(Of.Total.Samples); }
  /// Of the weight, if the number of samples follows Poisson's distribution.
  double variance() const {
    return C.Samples ? std::pow(double(C.Weight), 2) / double(C.Samples) : 0;
  }
};

} // namespace

static std::string change(const Event &E, double Change, double Variance,
                          const std::string &Size) {
  if (Change == 0)
    return Size;
  // Probes count every call, so their figures have no noise.
  bool IsNoise = E.Unit != Event::Hits &&
                 Change * Change <= Deviations * Deviations * Variance;
  return formatv("{0}{1}{2}", IsNoise ? "~" : "", Change < 0 ? '-' : '+', Size);
}

static void printRow(Part Before, Part After, StringRef Label,
                     raw_ostream &OS) {
  const Event &E = After.Of;
  OS << formatv(
      "{0,10} {1,10} {2,11}", amount(E, Before.C.Weight),
      amount(E, After.C.Weight),
      change(E, double(After.C.Weight) - double(Before.C.Weight),
             Before.variance() + After.variance(),
             amount(E, AbsoluteDifference(Before.C.Weight, After.C.Weight))));

  double Pooled = (Before.share() * Before.allSamples() +
                   After.share() * After.allSamples()) /
                  (Before.allSamples() + After.allSamples());
  double Variance = Pooled * (1 - Pooled) *
                    (1 / Before.allSamples() + 1 / After.allSamples());
  double Moved = After.share() - Before.share();
  OS << formatv(
      "  {0,6:f1}% {1,6:f1}% {2,10}  {3}\n", 100 * Before.share(),
      100 * After.share(),
      change(E, Moved, Variance, formatv("{0:f1} pt", 100 * std::abs(Moved))),
      Label);
}

void writeDifference(const Subject &S, const Subject &Base, unsigned Top,
                     raw_ostream &OS) {
  OS << S.P.Title << ": " << describeTotals(S) << '\n'
     << "Base, " << Base.P.Title << ": " << describeTotals(Base) << '\n'
     << "A change marked ~ is within sampling noise.\n";
  FunctionList Functions(S.P, &Base.P);
  for (const Event *E : S.Events) {
    const Event &BaseEvent = *Base.counterpart(*E);
    std::vector<Figures> Before = Functions.addUp(Base.P, BaseEvent);
    std::vector<Figures> After = Functions.addUp(S.P, *E);
    auto PrintTable = [&](StringRef Title, Cost Figures::*Which) {
      OS << formatv("\nChanges in {0} {1}\n", Title, measureName(*E))
         << "      base        now      change     base     now     change\n";
      printRow({BaseEvent, BaseEvent.Total}, {*E, E->Total}, "(all)", OS);
      auto Size = [&](uint32_t Id) {
        uint64_t From = (Before[Id].*Which).Weight;
        uint64_t To = (After[Id].*Which).Weight;
        // One that stayed the same may still have moved as a share.
        return From || To ? AbsoluteDifference(From, To) + 1 : 0;
      };
      for (uint32_t Id : heaviestIds(Functions.size(), Top, Size))
        printRow({BaseEvent, Before[Id].*Which}, {*E, After[Id].*Which},
                 Functions[Id].Name, OS);
    };
    if (E->Unit != Event::WaitTime)
      PrintTable("self", &Figures::Self);
    PrintTable("total", &Figures::Total);
  }
}

} // namespace fpchain::report
