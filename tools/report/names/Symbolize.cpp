// Turns locations into frames, with one module open at a time.
#include "Console.h"
#include "Symbols.h"
#include "Verdict.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpchain::report {
namespace {

class ModuleSymbolizer {
public:
  ModuleSymbolizer(Profile &P, const Module &M, const SymbolOptions &Options);
  void symbolize(Location &L);

private:
  uint32_t functionOf(const SourceFrame &F);
  uint32_t placeholder();

  Profile &P;
  std::unique_ptr<Symbols> Source;
  std::string LibraryName;
  Function::KindType Kind = Function::OffCpu;
  StringMap<uint32_t> BySymbol;
  std::optional<uint32_t> Placeholder;
};

} // namespace

ModuleSymbolizer::ModuleSymbolizer(Profile &P, const Module &M,
                                   const SymbolOptions &Options)
    : P(P) {
  if (M.Kind == Module::File) {
    Source = openElfSymbols(M, Options);
    LibraryName = printable(sys::path::filename(M.Path));
    Kind =
        Source && Source->isProgram() ? Function::Program : Function::Library;
  } else if (M.Kind == Module::Kernel) {
    Source = openKernelSymbols(M, Options);
    LibraryName = "[kernel]";
    Kind = Function::Kernel;
  } else if (M.Kind != Module::Marker) {
    Source = openPerfMap(M, Options);
    LibraryName = "[jit]";
    Kind = M.Kind == Module::Bytecode ? Function::Interpreted : Function::Jit;
  }
}

uint32_t ModuleSymbolizer::functionOf(const SourceFrame &F) {
  auto [Entry, IsNew] = BySymbol.try_emplace(F.Name + '\0' + F.File);
  if (IsNew)
    Entry->second = P.addFunction(
        {P.Strings.intern(printable(demangleSymbol(F.Name))),
         P.Strings.intern(LibraryName), P.Strings.intern(printable(F.File)),
         Kind, /*IsPlaceholder=*/false});
  return Entry->second;
}

uint32_t ModuleSymbolizer::placeholder() {
  if (Placeholder)
    return *Placeholder;
  bool IsUnmapped = Kind == Function::Jit || Kind == Function::Interpreted;
  StringRef Library = IsUnmapped ? "[unknown]" : StringRef(LibraryName);
  uint32_t Name = P.Strings.intern(
      Library.starts_with("[") ? Library.str() : ("[" + Library + "]").str());
  Placeholder = P.addFunction({Name, P.Strings.intern(Library), 0,
                               IsUnmapped ? Function::Unmapped : Kind,
                               /*IsPlaceholder=*/true});
  return *Placeholder;
}

void ModuleSymbolizer::symbolize(Location &L) {
  if (Kind == Function::OffCpu) {
    static const char *const Names[] = {"[off-cpu]", "[short waits]",
                                        "[missing caller]"};
    uint32_t Name = P.Strings.intern(Names[L.Offset]);
    L.FirstFrame = P.Frames.size();
    L.NumFrames = 1;
    P.Frames.push_back({P.addFunction({Name, Name, 0, Kind, true}), 0, false});
    return;
  }
  Description D = Source ? Source->describe(L) : Description();
  L.StartsThread = Kind != Function::Kernel && startsThread(D, L);
  L.FirstFrame = P.Frames.size();
  if (D.Frames.empty())
    P.Frames.push_back({placeholder(), 0, false});
  for (const SourceFrame &F : ArrayRef(D.Frames).take_front(UINT16_MAX))
    P.Frames.push_back({functionOf(F), F.Line, &F != D.Frames.begin()});
  L.NumFrames = P.Frames.size() - L.FirstFrame;
}

void symbolize(Profile &P, const Event &E, const SymbolOptions &Options) {
  std::vector<bool> IsUsed(P.Locations.size());
  for (const Stack &S : E.Stacks)
    for (uint32_t Id : S.Locations)
      IsUsed[Id] = true;
  std::vector<std::vector<uint32_t>> ByModule(P.Modules.size());
  for (auto [Id, L] : enumerate(P.Locations))
    if (IsUsed[Id] && !L.NumFrames)
      ByModule[L.Module].push_back(Id);

  uint64_t Done = 0;
  for (auto [M, Ids] : zip(P.Modules, ByModule)) {
    if (Ids.empty())
      continue;
    ModuleSymbolizer Symbolizer(P, M, Options);
    for (uint32_t Id : Ids) {
      if (Done++ % 64 == 0)
        showProgress("finding names", Done, P.Locations.size());
      Symbolizer.symbolize(P.Locations[Id]);
    }
  }
}

} // namespace fpchain::report
