// The interfaces that differ between the versions of LLVM.
#ifndef FPCHAIN_COMPAT_API_H
#define FPCHAIN_COMPAT_API_H

#include "llvm/CodeGen/MachineFrameInfo.h"

namespace fpchain::compat {

inline bool isShrinkWrapped(const llvm::MachineFrameInfo &MFI) {
  return !MFI.getSavePoints().empty();
}
inline void clearShrinkWrapping(llvm::MachineFrameInfo &MFI) {
  MFI.clearSavePoints();
  MFI.clearRestorePoints();
}
inline bool isScalable(const llvm::MachineFrameInfo &MFI, int Index) {
  return MFI.hasScalableStackID(Index);
}

inline bool hasScalableObjects(const llvm::MachineFrameInfo &MFI) {
  return any_of(llvm::seq(MFI.getObjectIndexEnd()),
                [&](int Index) { return isScalable(MFI, Index); });
}

} // namespace fpchain::compat

#endif
