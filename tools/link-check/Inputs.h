// Opens the files that a linker loaded, from the lines of its --trace.
#ifndef FPCHAIN_TOOLS_LINKCHECK_INPUTS_H
#define FPCHAIN_TOOLS_LINKCHECK_INPUTS_H

#include "Unit.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/MemoryBuffer.h"

namespace fpchain::linkcheck {

class Inputs {
public:
  /// A line that names an archive adds none of its members.
  llvm::Error add(llvm::StringRef TraceLine);
  /// Adds a file, or every member of an archive.
  llvm::Error addWhole(llvm::StringRef Path);

  /// In the linker's order.
  std::vector<Unit> Units;

private:
  struct Library {
    std::unique_ptr<llvm::object::Archive> Archive;
    llvm::StringMap<llvm::SmallVector<llvm::MemoryBufferRef, 1>> Members;
  };

  llvm::Expected<llvm::MemoryBufferRef> map(llvm::StringRef Path);
  llvm::Expected<Library &> openLibrary(llvm::StringRef Path);
  llvm::Error addMember(llvm::StringRef Path, llvm::StringRef Member);

  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Files;
  llvm::StringMap<Library> Libraries;
  llvm::StringSet<> Seen;
};

} // namespace fpchain::linkcheck

#endif
