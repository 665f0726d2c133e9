#include "Binaries.h"
#include "PythonFrames.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpchain::report {

Symbolizer::Symbolizer(const SymbolOptions &Options)
    : Options(Options), Files(std::make_unique<Binaries>(Options)) {}

Symbolizer::~Symbolizer() = default;

template <class Map, class Opener>
static Symbols *openOnce(Map &Sources, const typename Map::key_type &Key,
                         Opener Open) {
  auto [Entry, IsNew] = Sources.try_emplace(Key);
  if (IsNew)
    Entry->second = Open();
  return Entry->second.get();
}

Description Symbolizer::describeInFile(const Module &M, uint64_t Offset,
                                       bool IsReturnAddress) {
  Description D;
  const Binary *B = Files->find(M, Offset - IsReturnAddress);
  if (B)
    D = openOnce(OfFiles, B, [&] {
          return openElfSymbols(*B, Options);
        })->describe(Offset, IsReturnAddress);
  StringRef Name = B ? B->Name : sys::path::filename(M.Path);
  D.Library = Name.str();
  if (!Files->all(M).empty() && Name != "[vdso]" && !Name.ends_with(".so") &&
      !Name.contains(".so."))
    D.Kind = Function::Program;
  return D;
}

Description Symbolizer::describe(const Module &M, uint64_t Offset,
                                 bool IsReturnAddress) {
  if (M.Kind == Module::File)
    return describeInFile(M, Offset, IsReturnAddress);
  if (M.Kind == Module::Python)
    return describePython(M, Offset / 2);
  Description D;
  if (M.Kind == Module::Kernel) {
    if (Symbols *List = openOnce(Kernels, {M.KernelStart, M.BuildId},
                                 [&] { return openKernelSymbols(M, Options); }))
      D = List->describe(Offset, IsReturnAddress);
    D.Library = "[kernel]";
    D.Kind = Function::Kernel;
    return D;
  }
  for (uint32_t Pid : M.Pids) {
    Symbols *List =
        openOnce(PerfMaps, Pid, [&] { return openPerfMap(Pid, Options); });
    if (!List || (D = List->describe(Offset, IsReturnAddress)).Frames.empty())
      continue;
    // CPython's -X perf gives each Python function a piece of code.
    bool IsInterpreted = M.Kind == Module::Bytecode ||
                         StringRef(D.Frames[0].Name).starts_with("py::");
    D.Library = "[jit]";
    D.Kind = IsInterpreted ? Function::Interpreted : Function::Jit;
    return D;
  }
  D.Library = "[unknown]";
  D.Kind = Function::Unmapped;
  return D;
}

} // namespace fpchain::report
