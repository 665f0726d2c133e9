#include "Load.h"
namespace fpchain::report {
inline llvm::Error readPerfData(llvm::ArrayRef<std::string> Paths, Profile &P) {
  return readPerfData(Paths, LoadOptions(), P);
}
} // namespace fpchain::report
