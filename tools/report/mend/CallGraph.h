// Which functions a call can leave running, through tail calls, PLT stubs and
// ifuncs, across the files that a profile has samples in.
#ifndef FPCHAIN_TOOLS_REPORT_CALLGRAPH_H
#define FPCHAIN_TOOLS_REPORT_CALLGRAPH_H

#include "CodeFile.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

namespace fpchain::report {

struct Callees {
  llvm::SmallSetVector<const Routine *, 4> Known;
  /// It may also be any function whose address is taken, or unknown code.
  bool IsOpen = false;
};

/// What takes a reading of all the code in a file.
struct FileIndex {
  /// Those that a pointer, or a call from another file, can leave running.
  llvm::DenseSet<const Routine *> Exposed;
  llvm::DenseMap<const Routine *, llvm::SmallSetVector<const Routine *, 2>>
      Callers;
};

class CallGraph {
public:
  CallGraph(llvm::ArrayRef<const Binary *> Files, Places &Where,
            const DebugSearch &Search)
      : Files(Files), Where(Where), Search(Search) {}

  const Routine *routineAt(const Binary &B, uint64_t Pc);
  const Callees &calleesOf(CodeFile &From, const Destination &To);

  /// Null if the file is too large, or its pointers cannot all be found.
  const FileIndex *indexOf(CodeFile &File);

private:
  struct Export {
    const Binary *File;
    Destination To;
  };

  CodeFile *open(const Binary &B);
  void readDynamicSymbols();
  void add(CodeFile &From, const Destination &To, Callees &Result);

  llvm::ArrayRef<const Binary *> Files;
  Places &Where;
  const DebugSearch &Search;
  std::map<const Binary *, std::unique_ptr<CodeFile>> Opened;
  bool HasReadSymbols = false;
  llvm::StringMap<llvm::SmallVector<Export, 1>> Exports;
  llvm::StringSet<> Imports;
  std::map<std::tuple<CodeFile *, unsigned, uint64_t, llvm::StringRef>, Callees>
      Cache;
  std::map<CodeFile *, FileIndex> Indexes;
};

} // namespace fpchain::report

#endif
