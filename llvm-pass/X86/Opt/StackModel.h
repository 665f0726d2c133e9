// x86-64 instructions as the final check sees them.
#ifndef FPCHAIN_X86_OPT_STACKMODEL_H
#define FPCHAIN_X86_OPT_STACKMODEL_H

#include "Opt/Check/Steps.h"
#include <memory>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace fpchain::x86 {

std::unique_ptr<check::StackModel>
createStackModel(const llvm::TargetMachine &TM);

} // namespace fpchain::x86

#endif
