#include "InlineAsm.h"
#include "Policy.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;

static std::string withoutBlockComments(StringRef Text) {
  std::string Result;
  while (!Text.empty()) {
    auto [Before, Rest] = Text.split("/*");
    Result += Before;
    Result += ' ';
    Text = Rest.split("*/").second;
  }
  return Result;
}

static SmallVector<StringRef, 4> splitOperands(StringRef Text) {
  SmallVector<StringRef, 4> Operands;
  int Depth = 0;
  size_t Start = 0;
  for (auto [I, C] : enumerate(Text)) {
    Depth += StringRef("([{").contains(C) - StringRef(")]}").contains(C);
    if (C == ',' && Depth == 0) {
      Operands.push_back(Text.slice(Start, I).trim());
      Start = I + 1;
    }
  }
  if (!Text.empty())
    Operands.push_back(Text.substr(Start).trim());
  return Operands;
}

/// Calls \p Visit with the effect of each statement and the last symbol that
/// was defined before it.
static void scan(StringRef Source, fpchain_layout Layout,
                 const fpchain::Target &T,
                 function_ref<void(StringRef, AsmEffect)> Visit) {
  const MCAsmInfo &Syntax = *T.TM.getMCAsmInfo();
  std::string Text = withoutBlockComments(Source);
  StringRef Symbol;
  for (StringRef Line : split(Text, '\n')) {
    Line = Line.split(Syntax.getCommentString()).first.split("//").first;
    for (StringRef Statement : split(Line, Syntax.getSeparatorString())) {
      for (Statement = Statement.trim();;) {
        // Inline assembly spells a unique label with ${:uid}.
        size_t Colon = Statement.find(':');
        if (Colon != StringRef::npos && Statement.substr(Colon + 1, 3) == "uid")
          Colon = Statement.find(':', Colon + 1);
        StringRef Label = Statement.take_front(Colon);
        if (Colon == StringRef::npos || Label.empty() || any_of(Label, isSpace))
          break;
        if (!isDigit(Label[0]) &&
            !Label.starts_with(Syntax.getPrivateGlobalPrefix()))
          Symbol = Label;
        Statement = Statement.drop_front(Colon + 1).ltrim();
      }
      std::string Lower = Statement.lower();
      auto [Mnemonic, Rest] = getToken(Lower);
      if (!Mnemonic.empty() && !Mnemonic.starts_with("."))
        Visit(Symbol,
              T.effectOf({Mnemonic, splitOperands(Rest.trim())}, Layout));
    }
  }
}

static void add(AsmSummary &Summary, AsmEffect Effect) {
  Summary.CallsWithoutRecord |= Effect == AsmEffect::Call && !Summary.Links;
  Summary.Links |= Effect == AsmEffect::Link;
  Summary.Clobbers |= Effect == AsmEffect::Clobber;
}

AsmSummary fpchain::summarizeAsm(StringRef Text, fpchain_layout Layout,
                                 const Target &T) {
  AsmSummary Summary;
  scan(Text, Layout, T,
       [&](StringRef, AsmEffect Effect) { add(Summary, Effect); });
  return Summary;
}

/// What is wrong with a routine that is all assembly; empty if nothing is.
static std::string faultOf(const AsmSummary &Summary, Frames Mode,
                           fpchain_layout Layout) {
  std::string Register = fpchain_describe_layout(Layout).register_name;
  if (Summary.Clobbers)
    return "overwrites " + Register +
           ", so the frame chain is lost while it runs";
  if (Summary.CallsWithoutRecord && Mode >= Frames::Calls)
    return "makes a call without a frame record in " + Register +
           ", so stacks will skip its caller";
  return "";
}

static DiagnosticSeverity severityOf(AsmAction Action) {
  return Action == AsmAction::Error ? DS_Error : DS_Warning;
}

/// clang's token for the source line, or zero.
static uint64_t cookieOf(const CallBase &Asm) {
  const MDNode *Node = Asm.getMetadata("srcloc");
  if (!Node || !Node->getNumOperands())
    return 0;
  const auto *Cookie = mdconst::dyn_extract<ConstantInt>(Node->getOperand(0));
  return Cookie ? Cookie->getZExtValue() : 0;
}

static void diagnose(const CallBase &Asm, const Twine &Message,
                     DiagnosticSeverity Severity) {
  // Only the clang that parsed the source can read the cookie, not a linker.
  const Function &F = *Asm.getFunction();
  std::string Where;
  if (const DILocation *Loc = Asm.getDebugLoc())
    Where =
        (" (" + Loc->getFilename() + ":" + Twine(Loc->getLine()) + ")").str();
  F.getContext().diagnose(
      DiagnosticInfoInlineAsm(cookieOf(Asm),
                              "fpchain: assembly in '" + demangle(F.getName()) +
                                  "'" + Where + " " + Message,
                              Severity));
}

void fpchain::refuseAsm(const CallBase &Asm, const Twine &Message) {
  diagnose(Asm, Message, DS_Error);
}

void InlineAsmChecker::report(const CallBase &Asm, const Twine &Message) {
  AsmAction Action = asmActionOf(*Asm.getFunction());
  uint64_t Cookie = cookieOf(Asm);
  if (Action != AsmAction::Ignore &&
      (!Cookie || Reported.insert(Cookie).second))
    diagnose(Asm, Message, severityOf(Action));
}

/// The role of the first constraint that names the frame register.
static std::optional<InlineAsm::ConstraintPrefix>
frameRegisterConstraint(const InlineAsm &Asm, fpchain_layout Layout,
                        const fpchain::Target &T) {
  for (const InlineAsm::ConstraintInfo &Constraint : Asm.ParseConstraints())
    for (StringRef Code : Constraint.Codes)
      if (Code.consume_front("{") && Code.consume_back("}") &&
          T.namesFrameRegister(Code.lower(), Layout))
        return Constraint.Type;
  return std::nullopt;
}

bool fpchain::keepOnlyClobbers(Function &F, const Target &T) {
  fpchain_layout Layout = T.layout(&F);
  StringRef Register = fpchain_describe_layout(Layout).register_name;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || !Call->isInlineAsm())
      continue;
    const auto &Asm = *cast<InlineAsm>(Call->getCalledOperand());
    auto Role = frameRegisterConstraint(Asm, Layout, T);
    bool FallsThrough = isa<CallInst>(Call) && !Asm.canThrow();
    if (!Role || (Role == InlineAsm::isClobber && FallsThrough))
      continue;
    // register void *fp asm("rbp"); asm("" : "=r"(fp));
    if (FallsThrough && Asm.getAsmString().empty() && Call->arg_empty() &&
        Call->getType()->isIntOrPtrTy()) {
      IRBuilder<> Builder(Call);
      Value *Frame = Builder.CreateIntrinsic(
          Intrinsic::frameaddress, Builder.getPtrTy(), Builder.getInt32(0));
      Call->replaceAllUsesWith(
          Builder.CreatePointerCast(Frame, Call->getType()));
      Call->eraseFromParent();
      continue;
    }
    if (Role == InlineAsm::isClobber)
      refuseAsm(*Call, "clobbers " + Register + " and may jump or unwind, so " +
                           Register + " cannot be restored after it");
    else
      refuseAsm(*Call, "has an operand in " + Register +
                           ", which holds the frame chain; use another "
                           "register, or copy the value inside the asm");
    weaken(F, Frames::Off, "it is refused");
  }
  return framesOf(F) != Frames::Off;
}

void InlineAsmChecker::check(Function &F, const Target &T) {
  bool Naked = F.hasFnAttribute(Attribute::Naked);
  AsmSummary Whole;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || !Call->isInlineAsm())
      continue;
    fpchain_layout Layout = T.layout(&F);
    const auto &Asm = *cast<InlineAsm>(Call->getCalledOperand());
    if (Naked) {
      scan(Asm.getAsmString(), Layout, T,
           [&](StringRef, AsmEffect Effect) { add(Whole, Effect); });
      std::string Fault = faultOf(Whole, framesOf(F), Layout);
      if (!Fault.empty())
        return report(*Call, Fault);
      continue;
    }
    AsmSummary Summary = summarizeAsm(Asm.getAsmString(), Layout, T);
    if (Summary.CallsWithoutRecord && framesOf(F) == Frames::Calls)
      strengthen(F, Frames::All, "its inline assembly makes a call");
    if (!Summary.Clobbers && !frameRegisterConstraint(Asm, Layout, T))
      continue;
    F.addFnAttr(BorrowsAttribute);
    strengthen(F, Frames::All,
               "its inline assembly borrows the frame register");
    AsmSummary Borrowing;
    Borrowing.Clobbers = true;
    if (!Asm.getAsmString().trim().empty())
      report(*Call, faultOf(Borrowing, Frames::All, Layout));
  }
}

void fpchain::checkModuleAsm(const Module &M, const Target &T) {
  AsmAction Action = defaultAsmAction();
  if (M.getModuleInlineAsm().empty() || defaultFrames() == Frames::Off ||
      Action == AsmAction::Ignore)
    return;
  auto Compiled = find_if(M, isStamped);
  fpchain_layout Layout = T.layout(Compiled == M.end() ? nullptr : &*Compiled);
  std::vector<std::pair<std::string, AsmSummary>> Routines;
  scan(M.getModuleInlineAsm(), Layout, T,
       [&](StringRef Symbol, AsmEffect Effect) {
         if (Routines.empty() || Routines.back().first != Symbol)
           Routines.emplace_back(Symbol, AsmSummary());
         add(Routines.back().second, Effect);
       });
  for (const auto &[Symbol, Summary] : Routines)
    if (std::string Fault = faultOf(Summary, defaultFrames(), Layout);
        !Fault.empty())
      M.getContext().diagnose(DiagnosticInfoInlineAsm(
          0,
          "fpchain: '" + Twine(Symbol) + "' in the file-scope assembly of " +
              M.getSourceFileName() + " " + Fault,
          severityOf(Action)));
}
