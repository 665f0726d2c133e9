// Where the callee pops, callers round the stack arguments up to the alignment
// of the widest one, and callees do not. If the sums differ, a return pops too
// little.
#include "Compat/Compat.h"
#include "X86/ISA.h"

using namespace llvm;
using namespace fpchain;

void compat::checkPoppedBytes(const MachineFunction &MF, const x86::ISA &I) {
  if (!inLLVM(21, 22))
    return;
  auto IsWide = [&](const Argument &A, uint64_t Bytes) {
    Type *T = A.getType();
    return (T->isVectorTy() || T->isFP128Ty() || T->isDoubleTy()) &&
           MF.getDataLayout().getTypeStoreSize(T) >= Bytes;
  };
  // The incoming arguments are the first fixed objects, in rising order.
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  int64_t End = 0, Widest = I.WordBytes;
  for (int Index = -1;
       Index >= MFI.getObjectIndexBegin() && MFI.getObjectOffset(Index) >= End;
       --Index) {
    int64_t Bytes = MFI.getObjectSize(Index);
    End = alignTo(MFI.getObjectOffset(Index) + Bytes, I.WordBytes);
    if (isPowerOf2_64(Bytes) && !MFI.isAliasedObjectIndex(Index) &&
        any_of(MF.getFunction().args(),
               [&](const Argument &A) { return IsWide(A, Bytes); }))
      Widest = std::max(Widest, Bytes);
  }
  Align Stack = MF.getSubtarget().getFrameLowering()->getStackAlign();
  if (alignTo(End + I.WordBytes, Stack) !=
      alignTo(alignTo(End, Widest) + I.WordBytes, Stack))
    refuse(MF.getFunction(),
           "has stack arguments whose size LLVM's callers and callees compute "
           "differently; put its vector and floating-point arguments last");
}
