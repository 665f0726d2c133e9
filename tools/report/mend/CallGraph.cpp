#include "CallGraph.h"
#include "Console.h"

using namespace llvm;

namespace fpchain::report {

/// Reading this much takes a few seconds.
constexpr uint64_t MaxIndexedBytes = 16 << 20;

CodeFile *CallGraph::open(const Binary &B) {
  auto [Entry, IsNew] = Opened.try_emplace(&B);
  if (const Tables *Rules = IsNew ? Where.tablesOf(B) : nullptr)
    Entry->second = CodeFile::open(B, *Rules, Search);
  return Entry->second.get();
}

const Routine *CallGraph::routineAt(const Binary &B, uint64_t Pc) {
  CodeFile *File = open(B);
  return File ? File->routineAt(Pc) : nullptr;
}

void CallGraph::readDynamicSymbols() {
  if (std::exchange(HasReadSymbols, true))
    return;
  for (const Binary *B : Files)
    for (object::ELFSymbolRef Symbol :
         B->File.object().getDynamicSymbolIterators()) {
      StringRef Name = orEmpty(Symbol.getName());
      uint32_t Flags = expectedToOptional(Symbol.getFlags()).value_or(0);
      uint64_t Pc = expectedToOptional(Symbol.getValue()).value_or(0);
      if (Flags & object::SymbolRef::SF_Undefined)
        Imports.insert(Name);
      else if (Symbol.getELFType() == ELF::STT_FUNC)
        Exports[Name].push_back({B, {Destination::Direct, Pc}});
      else if (Symbol.getELFType() == ELF::STT_GNU_IFUNC)
        Exports[Name].push_back({B, {Destination::Chosen, Pc}});
    }
}

/// Adds the routines at which \p To arrives first.
void CallGraph::add(CodeFile &From, const Destination &To, Callees &Result) {
  if (To.Kind == Destination::Import) {
    readDynamicSymbols();
    auto Found = Exports.find(To.Name);
    if (Found == Exports.end()) {
      Result.IsOpen = true;
      return;
    }
    for (const Export &E : Found->second)
      if (CodeFile *File = open(*E.File))
        add(*File, E.To, Result);
      else
        Result.IsOpen = true;
    return;
  }
  const Routine *R =
      To.Kind == Destination::Pointer ? nullptr : From.routineAt(To.Pc);
  if (!R || (To.Kind == Destination::Chosen && R->Takes.empty()))
    Result.IsOpen = true;
  else if (To.Kind == Destination::Direct)
    Result.Known.insert(R);
  else
    for (uint64_t Pc : R->Takes)
      add(From, {Destination::Direct, Pc}, Result);
}

const Callees &CallGraph::calleesOf(CodeFile &From, const Destination &To) {
  auto [Entry, IsNew] = Cache.try_emplace({&From, To.Kind, To.Pc, To.Name});
  Callees &Result = Entry->second;
  if (!IsNew)
    return Result;
  add(From, To, Result);
  for (size_t I = 0; I < Result.Known.size(); ++I) {
    const Routine *R = Result.Known[I];
    for (const Destination &Jump : R->Jumps)
      add(*R->File, Jump, Result);
  }
  return Result;
}

const FileIndex *CallGraph::indexOf(CodeFile &File) {
  // 32-bit code makes addresses from a base that may be anywhere on the stack.
  uint64_t Bytes = 0;
  for (const Module::Segment &S : File.File.Code)
    Bytes += S.Size;
  if (Bytes > MaxIndexedBytes || File.Image.Arch->WordBytes != 8)
    return nullptr;
  auto [Entry, IsNew] = Indexes.try_emplace(&File);
  FileIndex &Index = Entry->second;
  if (!IsNew)
    return &Index;

  auto Expose = [&](const Destination &To) {
    Index.Exposed.insert_range(calleesOf(File, To).Known);
  };
  for (uint64_t Pc : File.Image.CodePointers)
    Expose({Destination::Direct, Pc});
  readDynamicSymbols();
  // An interpreter exports all its functions, for modules that are not loaded.
  bool IsProgram =
      !File.Image.Loader.Interpreter.empty() && File.Image.Loader.Name.empty();
  for (const auto &Named : Exports)
    for (const Export &E : Named.second)
      if (E.File == &File.File &&
          (!IsProgram || Imports.contains(Named.first())))
        Expose(E.To);

  for (auto [Done, Region] : enumerate(File.Map->Regions)) {
    if (Done % 256 == 0)
      showProgress("reading the calls in " + File.File.Name, Done,
                   File.Map->Regions.size());
    const Routine *R = File.routineAt(Region.Begin);
    if (!R)
      continue;
    for (uint64_t Pc : R->Takes)
      Expose({Destination::Direct, Pc});
    for (const Routine::Call &C : R->Calls)
      for (const Routine *Callee : calleesOf(File, C.To).Known)
        if (Callee->File == &File)
          Index.Callers[Callee].insert(R);
  }
  return &Index;
}

} // namespace fpchain::report
