#include "Load.h"
#include "mend/Mend.h"
#include "names/PythonFrames.h"
#include "names/Verdict.h"
#include "support/KeptFiles.h"

using namespace llvm;

namespace fpchain::report {

void keepProfiledFiles(const Profile &P, const DebugSearch &Search) {
  std::vector<bool> IsUsed(P.Modules.size());
  for (const Location &L : P.Locations)
    IsUsed[L.Module] = true;
  for (auto [Index, M] : enumerate(P.Modules))
    if (IsUsed[Index] && !M.IsKeptByPerf && !M.WasDeleted && !M.BuildId.empty())
      if (auto File = ElfFile::open(M.Path);
          File && File->hasBuildId(M.BuildId))
        keepFile(*File, Search);
}

void resolveStacks(Profile &P, ArrayRef<Event *> Events,
                   const LoadOptions &Options) {
  Symbolizer Names(Options.Symbols);
  if (Options.MendCallers)
    restoreCallers(P, Events, Names.files(), Options.Symbols);
  symbolize(P, Events, Names);
  std::vector<Stack *> Broken;
  for (Event *E : Events)
    append_range(Broken, judgeStacks(P, *E));
  discountFalseFrames(P, Broken, Names.files());
  if (Options.HidesInterpreter)
    hideInterpreter(P, Events);
  keepProfiledFiles(P, Options.Symbols);
}

} // namespace fpchain::report
