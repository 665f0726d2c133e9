// `fpchain link-check`, which fpchain-ld runs after a link in which some input
// has a changed calling convention or the ARM layouts differ.
//
// A function in a changed convention keeps its symbol's name, so the linker
// binds stock callers to it without a word, and one argument arrives in the
// wrong register.
#include "Command.h"
#include "Inputs.h"
#include "driver/System.h"
#include "support/Options.h"

#include "fpchain/abi.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/CallingConv.h"
#include "llvm/Support/raw_ostream.h"
#include <map>

using namespace llvm;
using namespace fpchain;
using namespace fpchain::linkcheck;

static constexpr StringLiteral Usage =
    "usage: fpchain link-check [--fatal-warnings] [--lto-off] OUTPUT INPUT...\n"
    "       fpchain link-check --layouts FILE...\n"
    "       fpchain link-check --find-definition=SYMBOL... FILE...\n"
    "The drivers run this. The inputs are the lines of the linker's --trace.\n"
    "--layouts prints the layouts of the code in objects and archives.\n"
    "--find-definition names the first of them that defines a symbol.\n";

namespace {
struct Party {
  const Unit *In;
  const Mention *Of;
};
} // namespace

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
  return (Winner.Of->Map == RegisterMap::Changed) !=
             (Other.Of->Map == RegisterMap::Changed) &&
         Other.Of->Map != RegisterMap::Unused;
}

static const char *describe(const Party &P) {
  return P.Of->Map == RegisterMap::Changed ? " with "
         : P.Of->Map == RegisterMap::Stock ? " without "
                                           : " with no sign of ";
}

static void print(ArrayRef<std::string> Messages, StringRef Kind,
                  StringRef Advice) {
  constexpr size_t MaxShown = 20;
  for (const std::string &Message : Messages.take_front(MaxShown))
    errs() << "fpchain: " << Kind << ": " << Message << '\n';
  if (Messages.size() > MaxShown)
    errs() << "fpchain: note: and " << Messages.size() - MaxShown << " more\n";
  if (!Messages.empty())
    errs() << "fpchain: note: " << Advice << '\n';
}

static bool reportConventions(ArrayRef<Unit> Units,
                              const ChangedSymbols &Changed, bool IsFatal) {
  std::map<StringRef, std::vector<Party>> BySymbol;
  for (const Unit &U : Units)
    for (const Mention &M : U.Mentions)
      BySymbol[M.Symbol].push_back({&U, &M});

  std::vector<std::string> Certain, Doubtful;
  for (const auto &[Symbol, Parties] : BySymbol) {
    const Party &Winner = *max_element(Parties, [](Party A, Party B) {
      return A.Of->Defines < B.Of->Defines;
    });
    if (Winner.Of->Defines == Definition::None)
      continue;
    for (const Party &Other : Parties) {
      if (!conflicts(Winner, Other))
        continue;
      bool IsDoubtful = is_contained({Winner.Of->Map, Other.Of->Map},
                                     RegisterMap::Undeclared);
      (IsDoubtful ? Doubtful : Certain)
          .push_back(
              "'" + demangle(Symbol) + "' is defined in " + Winner.In->Name +
              describe(Winner) + "fpchain's register map for " +
              nameOfConvention(Changed.at(Symbol)) + ", but " + Other.In->Name +
              " refers to it" + describe(Other) + "that map");
    }
  }
  print(Doubtful, IsFatal ? "error" : "warning",
        "a stripped object looks like assembly, so this is not certain. "
        "Compiled code must be rebuilt with fpchain; assembly that follows the "
        "map can list the symbol in " FPCHAIN_SYMBOLS_SECTION);
  print(Certain, "error",
        "compile both sides with fpchain, or both with --frames=off; "
        "--no-link-check links them as they are");
  return !Certain.empty() || (IsFatal && !Doubtful.empty());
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

static int printLayouts(ArrayRef<std::string> Files) {
  Inputs In;
  for (StringRef Path : Files)
    if (Error E = In.addWhole(Path))
      return fail(Path + ": " + toString(std::move(E)));
  std::set<unsigned> Layouts;
  for (Unit &U : In.Units) {
    if (Error E = readUnit(U, {}, /*LTOIsOff=*/false))
      return fail(U.Name + ": " + toString(std::move(E)));
    Layouts.merge(U.Layouts);
  }
  ListSeparator Blank(" ");
  for (unsigned Layout : Layouts)
    if (const char *Name = fpchain_describe_layout(Layout).name)
      outs() << Blank << Name;
  outs() << '\n';
  return 0;
}

static int printDefinition(ArrayRef<std::string> Symbols,
                           ArrayRef<std::string> Files) {
  Inputs In;
  for (StringRef Path : Files)
    if (Error E = In.addWhole(Path))
      return fail(Path + ": " + toString(std::move(E)));
  // A unit's mentions are those of the symbols that it is told have changed.
  ChangedSymbols Wanted;
  for (StringRef Symbol : Symbols)
    Wanted[Symbol] = CallingConv::C;
  for (Unit &U : In.Units) {
    if (Error E = readUnit(U, Wanted, /*LTOIsOff=*/false))
      return fail(U.Name + ": " + toString(std::move(E)));
    for (const Mention &M : U.Mentions)
      if (M.Defines != Definition::None) {
        outs() << U.Name << " defines " << M.Symbol << '\n';
        return 0;
      }
  }
  return 0;
}

static int runLinkCheck(ArrayRef<const char *> Given) {
  bool IsFatal = false, LTOIsOff = false, WantsLayouts = false;
  std::vector<std::string> Sought;
  Options O("link-check", Usage);
  O.flag("--fatal-warnings", IsFatal).flag("--lto-off", LTOIsOff);
  O.flag("--layouts", WantsLayouts).list("--find-definition", Sought);
  if (std::optional<int> Status =
          O.parse(driver::expandResponseFiles({Given.begin(), Given.end()})))
    return *Status;
  ArrayRef<std::string> Args = O.operands();
  if (WantsLayouts)
    return printLayouts(Args);
  if (!Sought.empty())
    return printDefinition(Sought, Args);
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
  bool Failed = reportConventions(Loaded, Changed, IsFatal);
  Failed |= reportLayouts(Loaded, In.Units.front(), IsFatal);
  return Failed;
}

static Command LinkCheck("link-check", "", runLinkCheck);
