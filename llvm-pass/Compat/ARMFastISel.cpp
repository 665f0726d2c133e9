// The instruction selector of -O0 does not know that a callee may pop its
// arguments, and stops at the conventions that it has no table for.
#include "Compat/Compat.h"

using namespace llvm;
using namespace fpchain;

void compat::FastISelSwitch::beforeSelection(const Function &F,
                                             TargetMachine &TM) {
  if (!inLLVM(21, 22) || Was || !usesConvention(F, [&](CallingConv::ID C) {
        return guaranteesTailCalls(C, TM) || C == CallingConv::PreserveMost ||
               C == CallingConv::PreserveAll || C == CallingConv::CXX_FAST_TLS;
      }))
    return;
  Was = {TM.Options.EnableFastISel != 0, TM.getO0WantsFastISel()};
  TM.setFastISel(false);
  TM.setO0WantsFastISel(false);
}

void compat::FastISelSwitch::afterSelection(TargetMachine &TM) {
  if (std::optional<Settings> Old = std::exchange(Was, std::nullopt)) {
    TM.setFastISel(Old->Enabled);
    TM.setO0WantsFastISel(Old->WantedAtO0);
  }
}
