#include "Load.h"
namespace fpchain::report {
inline llvm::Error readPerfData(llvm::ArrayRef<std::string> Paths, Profile &P) {
  return readPerfData(Paths, LoadOptions(), P);
}
inline void symbolize(Profile &P, Event &E, const SymbolOptions &Options) {
  resolveStacks(P, &E, {Options});
}
} // namespace fpchain::report
