// `fpchain link-check`, which fpchain-ld runs after a link in which some input
// has a changed calling convention or the ARM layouts differ.
//
// A function in a changed convention keeps its symbol's name, so the linker
// binds stock callers to it without a word, and one argument arrives in the
// wrong register.
#include "Command.h"
#include "Unit.h"
#include "driver/System.h"
#include "support/Options.h"

#include "fpchain/abi.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/CallingConv.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include <map>

using namespace llvm;
using namespace fpchain;
using namespace fpchain::linkcheck;

static constexpr StringLiteral Usage =
    "usage: fpchain link-check [--fatal-warnings] [--lto-off] OUTPUT INPUT...\n"
    "The drivers run this. The inputs are the lines of the linker's --trace.\n";

namespace {
/// The files that a linker loaded, in its order.
class Inputs {
public:
  Error add(StringRef TraceLine);

  std::vector<Unit> Units;

private:
  struct Library {
    std::unique_ptr<object::Archive> Archive;
    StringMap<SmallVector<MemoryBufferRef, 1>> Members;
  };

  Expected<MemoryBufferRef> map(StringRef Path);
  Error addMember(StringRef Path, StringRef Member);

  std::vector<std::unique_ptr<MemoryBuffer>> Files;
  StringMap<Library> Libraries;
  StringSet<> Seen;
};

struct Party {
  const Unit *In;
  const Mention *Of;
};
} // namespace

Expected<MemoryBufferRef> Inputs::map(StringRef Path) {
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!File)
    return errorCodeToError(File.getError());
  return Files.emplace_back(std::move(*File))->getMemBufferRef();
}

Error Inputs::addMember(StringRef Path, StringRef Member) {
  Library &L = Libraries[Path];
  if (!L.Archive) {
    Expected<MemoryBufferRef> File = map(Path);
    if (!File)
      return File.takeError();
    if (Error E = object::Archive::create(*File).moveInto(L.Archive))
      return E;
    Error E = Error::success();
    for (const object::Archive::Child &Child : L.Archive->children(E)) {
      Expected<MemoryBufferRef> Contents = Child.getMemoryBufferRef();
      if (!Contents)
        return joinErrors(std::move(E), Contents.takeError());
      L.Members[Contents->getBufferIdentifier()].push_back(*Contents);
    }
    if (E)
      return E;
  }
  // gold names a thin archive's member by its own path.
  if (L.Archive->isThin() && !L.Members.contains(Member) &&
      sys::fs::exists(Member))
    return add(Member);
  // A trace does not tell members of one name apart, so all of them count.
  for (MemoryBufferRef Contents : L.Members.lookup(Member)) {
    Unit &U = Units.emplace_back();
    U.Name = (Path + "(" + Member + ")").str();
    U.Contents = Contents;
  }
  return Error::success();
}

Error Inputs::add(StringRef Line) {
  if (!Seen.insert(Line).second)
    return Error::success();
  if (sys::fs::exists(Line)) {
    Unit &U = Units.emplace_back();
    U.Name = Line.str();
    return map(Line).moveInto(U.Contents);
  }
  // GNU ld writes "(ARCHIVE)MEMBER", and the others "ARCHIVE(MEMBER)".
  if (Line.consume_back(")"))
    return addMember(Line.rsplit('(').first, Line.rsplit('(').second);
  Line.consume_front("(");
  return addMember(Line.rsplit(')').first, Line.rsplit(')').second);
}

static std::string nameOfConvention(unsigned Convention) {
  switch (Convention) {
  case CallingConv::GHC:
    return "ghccc";
  case CallingConv::HiPE:
    return "HiPE (cc 11)";
  case CallingConv::PreserveNone:
    return "preserve_nonecc";
  case CallingConv::X86_RegCall:
    return "regcall";
  default:
    return "cc " + utostr(Convention);
  }
}

/// A definition that loses is a reference too: its unit calls the winner.
static bool conflicts(const Party &Winner, const Party &Other) {
  if (Other.In->IsShared &&
      (Winner.Of->IsHidden || Other.Of->Defines != Definition::None))
    return false;
  return Winner.Of->Map != Other.Of->Map &&
         Winner.Of->Map != RegisterMap::Unknown &&
         Other.Of->Map != RegisterMap::Unknown;
}

static bool reportConventions(ArrayRef<Unit> Units,
                              const ChangedSymbols &Changed) {
  constexpr unsigned MaxErrors = 20;
  std::map<StringRef, std::vector<Party>> BySymbol;
  for (const Unit &U : Units)
    for (const Mention &M : U.Mentions)
      BySymbol[M.Symbol].push_back({&U, &M});

  unsigned Errors = 0;
  for (const auto &[Symbol, Parties] : BySymbol) {
    const Party &Winner = *max_element(Parties, [](Party A, Party B) {
      return A.Of->Defines < B.Of->Defines;
    });
    if (Winner.Of->Defines == Definition::None)
      continue;
    std::string Ours =
        "fpchain's register map for " + nameOfConvention(Changed.at(Symbol));
    bool DefinedChanged = Winner.Of->Map == RegisterMap::Changed;
    for (const Party &Other : Parties)
      if (conflicts(Winner, Other) && ++Errors <= MaxErrors)
        fail("'" + demangle(Symbol) + "' is defined in " + Winner.In->Name +
             (DefinedChanged ? " with " : " without ") + Ours + ", but " +
             Other.In->Name + " refers to it " +
             (DefinedChanged ? "without" : "with") + " that map");
  }
  if (Errors > MaxErrors)
    errs() << "fpchain: note: and " << Errors - MaxErrors << " more\n";
  if (Errors)
    errs() << "fpchain: note: compile both sides with fpchain, or both with "
              "--frames=off; --no-link-check links them as they are\n";
  return Errors != 0;
}

static bool reportLayouts(ArrayRef<Unit> Units, const Unit &Output,
                          bool IsFatal) {
  std::map<unsigned, std::vector<StringRef>> ByLayout;
  for (const Unit &U : Units)
    for (unsigned Layout : U.Layouts)
      ByLayout[Layout].push_back(U.Name);
  // Bitcode that names no layout gets one from the link.
  for (unsigned Layout : Output.Layouts)
    ByLayout.insert({Layout, {"code that LTO compiled"}});
  if (ByLayout.size() < 2)
    return false;

  errs() << "fpchain: " << (IsFatal ? "error" : "warning") << ": "
         << Output.Name << " mixes ARM frame record layouts: ";
  ListSeparator Comma;
  for (const auto &[Layout, Names] : ByLayout) {
    const char *Name = fpchain_describe_layout(Layout).name;
    errs() << Comma << (Name ? Name : "an unknown one") << " in " << Names[0];
    if (Names.size() > 1)
      errs() << " and " << Names.size() - 1 << " more";
  }
  errs() << "; stacks break where they meet, so use one --arm-record\n";
  return IsFatal;
}

static int runLinkCheck(ArrayRef<const char *> Given) {
  bool IsFatal = false, LTOIsOff = false;
  Options O("link-check", Usage);
  O.flag("--fatal-warnings", IsFatal).flag("--lto-off", LTOIsOff);
  if (std::optional<int> Status =
          O.parse(driver::expandResponseFiles({Given.begin(), Given.end()})))
    return *Status;
  ArrayRef<std::string> Args = O.operands();
  if (Args.size() < 2)
    return fail("link-check needs an output and the inputs of its link");

  Inputs In;
  for (StringRef Line : Args)
    if (Error E = In.add(Line))
      return fail(Line + ": " + toString(std::move(E)));
  ChangedSymbols Changed;
  // The output comes last, so that an input takes the blame for a bad list.
  for (const Unit &U : reverse(In.Units))
    if (Error E = readSymbolList(U, Changed))
      return fail(U.Name + ": " + toString(std::move(E)));
  for (Unit &U : In.Units)
    if (Error E = readUnit(U, Changed, LTOIsOff))
      return fail(U.Name + ": " + toString(std::move(E)));
  if (In.Units.empty())
    return fail(Twine(Args[0]) + ": no such output");

  ArrayRef<Unit> Loaded = ArrayRef<Unit>(In.Units).drop_front();
  bool Failed = reportConventions(Loaded, Changed);
  Failed |= reportLayouts(Loaded, In.Units.front(), IsFatal);
  return Failed;
}

static Command LinkCheck("link-check", "", runLinkCheck);
