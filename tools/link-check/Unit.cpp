// Reads ELF by the records of abi.h, and bitcode by the plugin's attributes.
#include "Unit.h"

#include "TargetTable.h"
#include "formats/CodeTable.h"
#include "support/ElfFile.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;
using namespace llvm::object;
using namespace fpchain;
using namespace fpchain::linkcheck;

static bool isELF(const Unit &U) {
  return U.Contents.getBuffer().starts_with(ELF::ElfMagic);
}

static Error readSymbolList(const ElfFile &File, ChangedSymbols &Changed) {
  for (StringRef List : File.sections(FPCHAIN_SYMBOLS_SECTION))
    while (!(List = List.ltrim('\0')).empty()) {
      size_t End = List.find('\0', sizeof(fpchain_symbol));
      const auto *Entry = reinterpret_cast<const fpchain_symbol *>(List.data());
      if (End == StringRef::npos || Entry->version != FPCHAIN_ABI_VERSION)
        return createStringError(FPCHAIN_SYMBOLS_SECTION
                                 " is damaged, or from a later fpchain");
      Changed[List.slice(sizeof *Entry, End)] =
          Entry->convention[0] | Entry->convention[1] << 8;
      List = List.drop_front(End);
    }
  return Error::success();
}

Error fpchain::linkcheck::readSymbolList(const Unit &U,
                                         ChangedSymbols &Changed) {
  if (!isELF(U))
    return Error::success();
  Expected<ElfFile> File = ElfFile::parse(U.Contents);
  return File ? ::readSymbolList(*File, Changed) : File.takeError();
}

/// A compiler names its source file and leaves some sections, though strip can
/// remove them all. An assembler does neither unless it is told to.
static bool mayBeAssembly(const ElfFile &File) {
  for (const ELFSymbolRef &Symbol : File.object().symbols())
    if (Symbol.getELFType() == ELF::STT_FILE) {
      StringRef Source = orEmpty(Symbol.getName());
      return Source.ends_with_insensitive(".s") || Source.ends_with(".asm");
    }
  for (StringRef Mark : {".comment", ".llvm_addrsig", FPCHAIN_CODE_SECTION})
    if (!File.sections(Mark).empty())
      return false;
  return true;
}

static bool isCall(const RelocationRef &Relocation) {
  SmallString<32> Type;
  Relocation.getTypeName(Type);
  for (StringRef Part : {"CALL", "JUMP", "JMP", "PLT", "386_PC32"})
    if (Type.str().contains(Part))
      return true;
  return false;
}

static StringSet<> calledSymbols(const ELFObjectFileBase &Object) {
  StringSet<> Called;
  for (const SectionRef &Section : Object.sections())
    for (const RelocationRef &Relocation : Section.relocations())
      if (symbol_iterator Symbol = Relocation.getSymbol();
          Symbol != Object.symbol_end() && isCall(Relocation))
        Called.insert(orEmpty(Symbol->getName()));
  return Called;
}

static Error readELF(Unit &U, const ChangedSymbols &Changed) {
  Expected<ElfFile> Opened = ElfFile::parse(U.Contents);
  if (!Opened)
    return Opened.takeError();
  const ElfFile &File = *Opened;
  const ELFObjectFileBase &Object = File.object();
  U.IsShared = Object.getEType() == ELF::ET_DYN;
  for (StringRef Data : File.sections(FPCHAIN_CODE_SECTION)) {
    formats::CodeTable Table(formats::Bytes::of(Data.data(), Data.size()));
    for (formats::CodeEntry Entry : Table)
      if (Entry.isKnown())
        U.Layouts.insert(Entry.Layout);
  }

  ChangedSymbols Listed;
  if (Error E = ::readSymbolList(File, Listed))
    return E;
  std::optional<StringSet<>> Called;
  auto MapOf = [&](StringRef Name, bool IsDefined) {
    if (Listed.contains(Name))
      return RegisterMap::Changed;
    if (!U.IsShared && mayBeAssembly(File))
      return RegisterMap::Undeclared;
    // Stock code would call through a pointer with the stock map.
    if (IsDefined || U.Layouts.empty())
      return RegisterMap::Stock;
    if (!Called)
      Called = calledSymbols(Object);
    return Called->contains(Name) ? RegisterMap::Stock : RegisterMap::Unused;
  };

  for (const ELFSymbolRef &Symbol :
       U.IsShared ? Object.getDynamicSymbolIterators() : Object.symbols()) {
    StringRef Name = orEmpty(Symbol.getName());
    if (Symbol.getBinding() == ELF::STB_LOCAL || !Changed.contains(Name))
      continue;
    Expected<uint32_t> Flags = Symbol.getFlags();
    if (!Flags)
      return Flags.takeError();
    Definition Defines = *Flags & SymbolRef::SF_Undefined ? Definition::None
                         : U.IsShared                     ? Definition::Shared
                         : *Flags & SymbolRef::SF_Weak    ? Definition::Weak
                                                          : Definition::Strong;
    U.Mentions.push_back({Name.str(), Defines,
                          MapOf(Name, Defines != Definition::None),
                          (*Flags & SymbolRef::SF_Hidden) != 0});
  }
  return Error::success();
}

static bool isOff(const Function &F, bool LTOIsOff) {
  Attribute Mode = F.getFnAttribute("fpchain-frames");
  return Mode.isValid() ? Mode.getValueAsString() == "off" : LTOIsOff;
}

static RegisterMap mapOf(const GlobalValue &Symbol, unsigned Convention,
                         bool LTOIsOff) {
  if (!Symbol.isDeclarationForLinker()) {
    const auto *F = dyn_cast_or_null<Function>(Symbol.getAliaseeObject());
    return F && F->getCallingConv() == Convention && !isOff(*F, LTOIsOff)
               ? RegisterMap::Changed
               : RegisterMap::Stock;
  }
  RegisterMap Map = RegisterMap::Unused;
  for (const Use &U : Symbol.uses())
    if (const auto *Call = dyn_cast<CallBase>(U.getUser());
        Call && Call->isCallee(&U)) {
      if (Call->getCallingConv() != Convention ||
          isOff(*Call->getFunction(), LTOIsOff))
        return RegisterMap::Stock;
      Map = RegisterMap::Changed;
    }
  return Map;
}

/// 0 if the link is yet to choose, or the target has no choice.
static unsigned layoutOf(const Function &F, const targets::Architecture *Arch) {
  const Triple &T = F.getParent()->getTargetTriple();
  StringRef Record = F.getFnAttribute("fpchain-arm-record").getValueAsString();
  // The plugin leaves out the attribute where it takes the default.
  bool IsDefault = T.isOSLinux() && F.hasFnAttribute("fpchain-unit");
  if (!Arch || (Record.empty() && !IsDefault))
    return 0;
  const targets::Variant &V = targets::findVariant(*Arch, Record);
  return V.Record.empty() ? 0 : V.Layout;
}

static Error readModule(Unit &U, Module &M, const ChangedSymbols &Changed,
                        bool LTOIsOff) {
  const auto *Arch = targets::findArchitecture(M.getTargetTriple().str());
  for (const Function &F : M)
    if (unsigned Layout = layoutOf(F, Arch); Layout && !isOff(F, LTOIsOff))
      U.Layouts.insert(Layout);

  auto NameOf = [](const GlobalValue &Symbol) {
    return GlobalValue::dropLLVMManglingEscape(Symbol.getName());
  };
  auto Matters = [&](const GlobalValue &Symbol) {
    return !Symbol.hasLocalLinkage() && Changed.contains(NameOf(Symbol));
  };
  if (none_of(M.global_values(), Matters))
    return Error::success();
  if (Error E = M.materializeAll())
    return E;
  for (const GlobalValue &Symbol : M.global_values())
    if (Matters(Symbol))
      U.Mentions.push_back({NameOf(Symbol).str(),
                            Symbol.isDeclarationForLinker() ? Definition::None
                            : Symbol.isWeakForLinker() ? Definition::Weak
                                                       : Definition::Strong,
                            mapOf(Symbol, Changed.at(NameOf(Symbol)), LTOIsOff),
                            Symbol.hasHiddenVisibility()});
  return Error::success();
}

Error fpchain::linkcheck::readUnit(Unit &U, const ChangedSymbols &Changed,
                                   bool LTOIsOff) {
  if (isELF(U))
    return readELF(U, Changed);
  if (identify_magic(U.Contents.getBuffer()) != file_magic::bitcode)
    return Error::success();
  auto Modules = getBitcodeModuleList(U.Contents);
  if (!Modules)
    return Modules.takeError();
  for (BitcodeModule &Stored : *Modules) {
    LLVMContext Context;
    auto M = Stored.getLazyModule(Context, /*ShouldLazyLoadMetadata=*/true,
                                  /*IsImporting=*/false);
    if (!M)
      return M.takeError();
    if (Error E = readModule(U, **M, Changed, LTOIsOff))
      return E;
  }
  return Error::success();
}
