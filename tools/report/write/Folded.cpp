// Folded stacks, as flame graph tools read them: `thread;outer;inner count`.
#include "Console.h"
#include "Output.h"

#include <algorithm>

using namespace llvm;

namespace fpchain::report {

void writeFolded(const Profile &P, const Event &E, raw_ostream &OS) {
  // The format has no escapes. Its other writers also put a colon here.
  std::vector<std::string> Names;
  for (uint32_t Id = 0; Id < P.Strings.size(); ++Id) {
    std::string &Name = Names.emplace_back(P.Strings[Id]);
    std::replace(Name.begin(), Name.end(), ';', ':');
  }

  std::vector<MergedStack> Merged =
      mergeByName(P, E, /*KeepThreadsApart=*/true);
  std::vector<Frame> Frames;
  for (size_t I = 0; I < Merged.size(); ++I) {
    if (I % 1024 == 0)
      showProgress("writing", I, Merged.size());
    const Stack &S = *Merged[I].Example;
    P.expand(S, Frames);
    OS << Names[S.ThreadName];
    for (Frame F : Frames) {
      const Function &Fn = P.function(F);
      OS << ';' << Names[Fn.Name];
      if (Fn.Kind == Function::Kernel && !Fn.IsPlaceholder)
        OS << "_[k]";
    }
    OS << ' ' << Merged[I].Total.Samples << '\n';
  }
}

} // namespace fpchain::report
