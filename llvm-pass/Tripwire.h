// Under LTO the guarantee is given at link time, by a linker that the user may
// start without the plugin. So such bitcode carries a function that makes stock
// LLVM warn when it generates code, and that the plugin deletes.
#ifndef FPCHAIN_TRIPWIRE_H
#define FPCHAIN_TRIPWIRE_H

namespace llvm {
class Module;
} // namespace llvm

namespace fpchain {

void addTripwire(llvm::Module &M);
void removeTripwire(llvm::Module &M);

} // namespace fpchain

#endif
