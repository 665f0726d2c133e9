// The interfaces that differ between the versions of LLVM.
#ifndef FPCHAIN_COMPAT_API_H
#define FPCHAIN_COMPAT_API_H

#include "llvm/CodeGen/LexicalScopes.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/MC/MCStreamer.h"

namespace fpchain::compat {

#if LLVM_VERSION_MAJOR >= 22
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
inline void findScopes(llvm::LexicalScopes &Scopes,
                       const llvm::MachineFunction &MF) {
  Scopes.scanFunction(MF);
}
inline void emitCFISections(llvm::MCStreamer &Out, bool EH, bool Debug) {
  Out.emitCFISections(EH, Debug, /*SFrame=*/false);
}
#else
inline bool isShrinkWrapped(const llvm::MachineFrameInfo &MFI) {
  return MFI.getSavePoint();
}
inline void clearShrinkWrapping(llvm::MachineFrameInfo &MFI) {
  MFI.setSavePoint(nullptr);
  MFI.setRestorePoint(nullptr);
}
inline bool isScalable(const llvm::MachineFrameInfo &MFI, int Index) {
  return MFI.getStackID(Index) == llvm::TargetStackID::ScalableVector;
}
inline void findScopes(llvm::LexicalScopes &Scopes,
                       const llvm::MachineFunction &MF) {
  Scopes.initialize(MF);
}
inline void emitCFISections(llvm::MCStreamer &Out, bool EH, bool Debug) {
  Out.emitCFISections(EH, Debug);
}
#endif

inline bool hasScalableObjects(const llvm::MachineFrameInfo &MFI) {
  return any_of(llvm::seq(MFI.getObjectIndexEnd()),
                [&](int Index) { return isScalable(MFI, Index); });
}

} // namespace fpchain::compat

#endif
