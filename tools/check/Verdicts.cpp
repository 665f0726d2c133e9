// Judges one ELF file, and puts the findings in the terms of its source.
#include "check/Input.h"
#include "check/binary/DebugInfo.h"
#include "check/flow/Program.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include <numeric>

using namespace llvm;

namespace fpchain::check {

/// The layout that was asked for, else the one that most of the code claims.
static fpchain_layout chooseLayout(const Image &Binary,
                                   const Settings &Options) {
  ArrayRef<fpchain_layout> Layouts = Binary.Arch->Layouts;
  if (Options.Layout && is_contained(Layouts, *Options.Layout))
    return *Options.Layout;
  auto Claims = [&](fpchain_layout Layout) {
    return count_if(Binary.Promises,
                    [&](const Promise &P) { return P.Layout == Layout; });
  };
  return *max_element(Layouts, [&](fpchain_layout A, fpchain_layout B) {
    return Claims(A) < Claims(B);
  });
}

/// Stock Thumb code links its records through r7, and is at best transparent to
/// an r11 chain. If nothing says which is meant, it answers for its own too.
static void holdToR7(const Image &Binary, const UnwindTables &Unwind,
                     std::vector<JudgedFunction> &Judged) {
  auto Same = Judged.begin();
  for (JudgedFunction &F :
       judgeFunctions(Binary, Unwind, FPCHAIN_LAYOUT_ARM_R7)) {
    while (Same != Judged.end() && Same->Code.Begin < F.Code.Begin)
      ++Same;
    if (Same == Judged.end() || Same->Code.Begin != F.Code.Begin ||
        Same->Is != Verdict::Transparent || !F.LinksRecord)
      continue;
    if (F.Is == Verdict::Breaks)
      *Same = std::move(F);
    else
      for (Finding &Call : Same->Findings)
        Call.Message =
            "its record is in r7, so a walk from r11 skips its caller";
  }
}

static Location locate(const Image &Binary, uint64_t Address) {
  const Section *In =
      Binary.IsRelocatable ? Binary.sectionAt(Address) : nullptr;
  return In ? Location{Address - In->Address, In->Name.str()}
            : Location{Address, ""};
}

/// The linker adds these to every program, from the C library's start files.
/// They call without a record, once, before main or after it.
static bool isStartFileCode(const Image &Binary, const UnwindTables &Unwind,
                            const JudgedFunction &F) {
  auto StartsAt = [&](uint64_t Pc) {
    return Pc && Binary.Arch->addressOf(Pc) == F.Code.Begin;
  };
  return is_contained({"_init", "_fini", "__do_global_dtors_aux", "frame_dummy",
                       "__do_init", "__do_fini", "_start_c"},
                      F.Name) ||
         StartsAt(Binary.EntryPc) ||
         (F.Name.empty() && !Unwind.entryAt(F.Code.Begin) &&
          any_of(Binary.Constructors, StartsAt));
}

static bool isBuiltInException(const Image &Binary, const UnwindTables &Unwind,
                               fpchain_layout Layout, const JudgedFunction &F,
                               Problem What) {
  if (What == Problem::CallWithoutRecord)
    return isStartFileCode(Binary, Unwind, F);
  // The kernel takes the number of a system call in r7.
  if (What == Problem::Clobbered && Layout == FPCHAIN_LAYOUT_ARM_R7)
    return is_contained(
        {"fpchain_system_call", "fpchain_clone", "fpchain_walk_svc"}, F.Name);
  // The runtime's raise and throw, which its own tests single-step.
  return What == Problem::StackSwitch &&
         is_contained({"fpchain_jump_to_handler", "__fpchain_land"}, F.Name);
}

/// Every way in which a list of exceptions may name the function.
static std::vector<std::string> namesOf(const Image &Binary,
                                        const JudgedFunction &F) {
  std::vector<std::string> Names = {
      "0x" +
      utohexstr(locate(Binary, F.Code.Begin).Address, /*LowerCase=*/true)};
  auto AddressOf = [&](const Symbol &S) {
    return Binary.Arch->addressOf(S.Pc);
  };
  for (auto S = partition_point(
           Binary.Symbols,
           [&](const Symbol &S) { return AddressOf(S) < F.Code.Begin; });
       S != Binary.Symbols.end() && AddressOf(*S) == F.Code.Begin; ++S)
    Names.insert(Names.end(),
                 {S->Name.str(), S->Name.split('@').first.str(),
                  demangle(S->Name), demangle(S->Name.split('@').first)});
  return Names;
}

/// Whether the name is like __divdi3 or __aeabi_ldivmod.
static bool namesArithmeticHelper(StringRef Name) {
  static const Regex Helper("^__(aeabi_[a-z0-9]+|[a-z]+[sdtx][ifc][234])$");
  return Name.starts_with("__") && Helper.match(Name);
}

static std::string fixFor(const Image &Binary, const JudgedFunction &F,
                          const Finding &Found) {
  const Promise *Claim = Binary.promiseAt(F.Code.Begin);
  if (Claim && Claim->Flags & FPCHAIN_CODE_ASM_CLOBBER &&
      Found.verdict() == Verdict::Breaks)
    return "inline assembly borrows the frame register: give it another one";
  if (Claim && Found.verdict() == Verdict::Breaks &&
      Found.What != Problem::WrongLayout &&
      Found.What != Problem::MissingRecord)
    return "fpchain-cc compiled this: look for inline assembly, or a tool that "
           "rewrote the code";
  if (!Claim && namesArithmeticHelper(F.Name))
    return "the compiler's support library, libgcc.a, was built without frame "
           "pointers: rebuild it, or list its functions with --exceptions";
  return describe(Found.What).Fix.str();
}

/// Names the target of a branch, whose address in an object means nothing.
static std::string disassemble(const Image &Binary, Lifter &Code, uint64_t Pc) {
  std::string Text = Code.print(Pc);
  std::vector<Operation> Ignored;
  Instruction I = Code.lift(Pc, Ignored);
  size_t Label = Text.rfind("0x");
  if (!I.Target || Label == std::string::npos)
    return Text;
  uint64_t To = Binary.Arch->addressOf(I.Target);
  StringRef Name;
  if (auto Found = Binary.Imports.find(To); Found != Binary.Imports.end())
    Name = Found->second.Name;
  else if (Binary.isFunctionSymbol(To))
    Name = Binary.symbolAt(To)->Name;
  Text.resize(Label);
  return Text + (Name.empty()
                     ? "0x" + utohexstr(locate(Binary, To).Address, true)
                     : Name.str());
}

/// Adds what is too slow to work out for findings that will not be shown.
static void addDetails(const Image &Binary, Lifter &Code, DebugInfo &Debug,
                       const Finding &Found, ReportedFinding &To) {
  uint64_t Address = Binary.Arch->addressOf(Found.Pc);
  To.Instruction = disassemble(Binary, Code, Found.Pc);
  if (const Symbol *S = Binary.symbolAt(Address)) {
    To.Symbol = S->Name;
    To.SymbolOffset = Address - Binary.Arch->addressOf(S->Pc);
  }
  std::optional<unsigned> SectionIndex;
  if (const Section *In = Binary.sectionAt(Address); In && Binary.IsRelocatable)
    SectionIndex = In->Index;
  std::tie(To.SourceFile, To.SourceLine) =
      Debug.lineAt(To.At.Address, SectionIndex);
}

CheckedFile checkElf(StringRef Bytes, StringRef Path, StringRef Member,
                     const Settings &Options) {
  CheckedFile File;
  FileResult &Result = File.Result;
  DebugInfo Debug(Bytes, Member.empty() ? Path : "", Options.Search);
  Expected<Image> Binary = Image::load(Bytes, Debug.separateFile());
  Expected<UnwindTables> Unwind =
      Binary ? UnwindTables::read(*Binary) : Binary.takeError();
  if (!Unwind) {
    Result.Error = toString(Unwind.takeError());
    return File;
  }
  File.Arch = Binary->Arch;
  File.Layout = chooseLayout(*Binary, Options);
  File.StatesLayout = !Binary->Promises.empty();
  File.Loader = std::move(Binary->Loader);
  Result.Target = File.Arch->Name;
  Result.Layout = fpchain_describe_layout(*File.Layout).name;

  std::vector<JudgedFunction> Judged =
      judgeFunctions(*Binary, *Unwind, *File.Layout);
  if (is_contained(File.Arch->Layouts, FPCHAIN_LAYOUT_ARM_R7) &&
      !Options.Layout && Binary->Promises.empty())
    holdToR7(*Binary, *Unwind, Judged);
  std::vector<ReportedFunction> Reported;
  const StringRef FileNames[] = {Path, sys::path::filename(Path), Member};
  for (const JudgedFunction &F : Judged) {
    ReportedFunction &R = Reported.emplace_back();
    R.Name = F.Name;
    R.Member = Member;
    R.At = locate(*Binary, F.Code.Begin);
    R.Size = F.Code.End - F.Code.Begin;
    R.Is = F.Is;
    R.IsByFpchain = Binary->promiseAt(F.Code.Begin);
    if (F.Findings.empty())
      continue;
    std::vector<std::string> Names;
    if (Options.Accepted)
      Names = namesOf(*Binary, F);
    R.IsExcepted = true;
    for (const Finding &Found : F.Findings) {
      ReportedFinding &To = R.Findings.emplace_back();
      To.What = Found.What;
      To.Message = Found.Message;
      To.Fix = fixFor(*Binary, F, Found);
      To.At = locate(*Binary, File.Arch->addressOf(Found.Pc));
      R.IsExcepted &=
          (Options.Accepted &&
           Options.Accepted->accepts(Names, FileNames, Found.What)) ||
          isBuiltInException(*Binary, *Unwind, *File.Layout, F, Found.What);
    }
  }

  std::vector<size_t> Order(Reported.size());
  std::iota(Order.begin(), Order.end(), 0);
  sort(Order,
       [&](size_t A, size_t B) { return isWorse(Reported[A], Reported[B]); });
  std::unique_ptr<Lifter> Code = File.Arch->createLifter(*Binary);
  for (size_t I : Order) {
    if (Options.WantsAllDetails || Result.Functions.size() < ShownFunctions)
      for (auto [Found, To] : zip(Judged[I].Findings, Reported[I].Findings))
        addDetails(*Binary, *Code, Debug, Found, To);
    Result.Functions.push_back(std::move(Reported[I]));
  }
  return File;
}

} // namespace fpchain::check
