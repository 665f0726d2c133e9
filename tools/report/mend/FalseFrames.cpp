#include "Mend.h"
#include "Tables.h"

using namespace llvm;

namespace fpchain::report {

void discountFalseFrames(Profile &P, ArrayRef<Stack *> Stacks,
                         Binaries &Files) {
  Places Where(P, Files);
  DenseMap<uint32_t, bool> IsFunctionPointer;
  for (Stack *S : Stacks) {
    for (size_t Depth = S->Locations.size(); --Depth;) {
      uint32_t Id = S->Locations[Depth];
      Location &L = P.Locations[Id];
      if (P.function(P.frames(Id).front()).Kind == Function::Unmapped)
        continue;
      auto [Known, IsNew] = IsFunctionPointer.try_emplace(Id);
      if (auto At = IsNew && L.IsReturnAddress ? Where.of(Id) : std::nullopt) {
        L.FollowsNoCall = !At->Rules->mayBeReturnAddress(At->Pc);
        Known->second = L.FollowsNoCall && At->Rules->beginsFunction(At->Pc);
      }
      if (!L.FollowsNoCall)
        break;
      if (Known->second)
        S->Locations = S->Locations.take_front(Depth);
    }
  }
}

} // namespace fpchain::report
