// Folded stacks, as flame graph tools read them: `thread;outer;inner count`.
#include "Console.h"
#include "Output.h"
#include "Words.h"

#include "llvm/ADT/STLExtras.h"
#include <algorithm>
#include <cmath>

using namespace llvm;

namespace fpchain::report {

/// The format has no escapes. Its other writers also put a colon here.
static std::string withoutSemicolons(std::string Name) {
  std::replace(Name.begin(), Name.end(), ';', ':');
  return Name;
}

static double meanWeight(Cost C) {
  return double(C.Weight) / double(C.Samples);
}

/// The CPU time of a light sample, if numbers of samples would misstate the
/// shares, as when deep stacks were thinned out or the files' rates differ.
static std::optional<double> unevenUnit(const Event &Cpu,
                                        ArrayRef<MergedStack> Merged) {
  constexpr double MostMisplaced = 0.05;
  double Mean = meanWeight(Cpu.Total), Misplaced = 0;
  std::vector<Cost> Costs;
  for (const MergedStack &M : Merged) {
    Costs.push_back(M.Total);
    Misplaced +=
        std::max(meanWeight(M.Total) - Mean, 0.0) * double(M.Total.Samples);
  }
  if (Misplaced <= MostMisplaced * double(Cpu.Total.Weight))
    return std::nullopt;
  // The lightest tenth is passed over, so that no stray sample sets the unit.
  llvm::sort(Costs,
             [](Cost A, Cost B) { return meanWeight(A) < meanWeight(B); });
  const Cost *Light = Costs.data();
  for (uint64_t Seen = 0; (Seen += Light->Samples) < Cpu.Total.Samples / 10;)
    ++Light;
  return meanWeight(*Light);
}

/// Waits are counted in CPU samples, so that widths in a flame graph compare.
static double usualUnit(const Profile &P) {
  double SampleNs = 1e6;
  for (const Event &Cpu : P.Events)
    if (Cpu.Unit == Event::CpuTime && Cpu.Total.Weight)
      SampleNs = meanWeight(Cpu.Total);
  return SampleNs;
}

static uint64_t countOf(Cost C, std::optional<double> UnitNs) {
  return UnitNs ? std::max(std::llround(double(C.Weight) / *UnitNs), 1LL)
                : C.Samples;
}

void writeFolded(const Subject &S, raw_ostream &OS) {
  const Profile &P = S.P;
  std::vector<std::string> Names;
  Names.reserve(P.Strings.size());
  for (uint32_t Id = 0; Id < P.Strings.size(); ++Id)
    Names.push_back(withoutSemicolons(P.Strings[Id].str()));

  std::vector<Frame> Frames;
  std::optional<double> UnitNs; // CPU time comes before its waits.
  for (const Event *E : S.Events) {
    std::vector<MergedStack> Merged =
        mergeByName(P, *E, /*KeepThreadsApart=*/true);
    if (E->Unit == Event::CpuTime)
      UnitNs = unevenUnit(*E, Merged);
    else if (E->Unit == Event::WaitTime && !UnitNs)
      UnitNs = usualUnit(P);
    for (size_t I = 0; I < Merged.size(); ++I) {
      if (I % 1024 == 0)
        showProgress("writing", I, Merged.size());
      P.expand(*Merged[I].Example, Frames);
      OS << Names[Merged[I].Example->ThreadName];
      for (Frame F : Frames) {
        const Function &Fn = P.function(F);
        if (Fn.Kind == Function::Interpreted)
          OS << ';' << withoutSemicolons(frameName(P, F));
        else
          OS << ';' << Names[Fn.Name];
        if (Fn.Kind == Function::Kernel && !Fn.IsPlaceholder)
          OS << "_[k]";
      }
      OS << ' ' << countOf(Merged[I].Total, UnitNs) << '\n';
    }
  }
}

} // namespace fpchain::report
