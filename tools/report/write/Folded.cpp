// Folded stacks, as flame graph tools read them: `thread;outer;inner count`.
#include "Console.h"
#include "Output.h"
#include "Words.h"

#include <algorithm>
#include <cmath>

using namespace llvm;

namespace fpchain::report {

/// The format has no escapes. Its other writers also put a colon here.
static std::string withoutSemicolons(std::string Name) {
  std::replace(Name.begin(), Name.end(), ';', ':');
  return Name;
}

/// Waits are counted in CPU samples, so that widths in a flame graph compare.
static uint64_t countOf(const Subject &S, const Event &E, Cost C) {
  if (E.Unit != Event::WaitTime)
    return C.Samples;
  double SampleNs = 1e6;
  for (const Event &Cpu : S.P.Events)
    if (Cpu.Unit == Event::CpuTime && Cpu.Total.Weight)
      SampleNs = double(Cpu.Total.Weight) / double(Cpu.Total.Samples);
  return std::max(std::llround(double(C.Weight) / SampleNs), 1LL);
}

void writeFolded(const Subject &S, raw_ostream &OS) {
  const Profile &P = S.P;
  std::vector<std::string> Names;
  Names.reserve(P.Strings.size());
  for (uint32_t Id = 0; Id < P.Strings.size(); ++Id)
    Names.push_back(withoutSemicolons(P.Strings[Id].str()));

  std::vector<Frame> Frames;
  for (const Event *E : S.Events) {
    std::vector<MergedStack> Merged =
        mergeByName(P, *E, /*KeepThreadsApart=*/true);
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
      OS << ' ' << countOf(S, *E, Merged[I].Total) << '\n';
    }
  }
}

} // namespace fpchain::report
