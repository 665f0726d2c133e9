#include "Load.h"
#include "names/Verdict.h"

using namespace llvm;

namespace fpchain::report {

void resolveStacks(Profile &P, ArrayRef<Event *> Events,
                   const LoadOptions &Options) {
  for (Event *E : Events) {
    symbolize(P, *E, Options.Symbols);
    judgeStacks(P, *E);
  }
}

} // namespace fpchain::report
