// AArch64 instructions as the final check sees them.
#ifndef FPCHAIN_AARCH64_OPT_STACKMODEL_H
#define FPCHAIN_AARCH64_OPT_STACKMODEL_H

#include "Opt/Check/Steps.h"
#include <memory>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace fpchain::aarch64 {

std::unique_ptr<check::StackModel>
createStackModel(const llvm::TargetMachine &TM);

} // namespace fpchain::aarch64

#endif
