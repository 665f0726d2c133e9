// Reads the settings from options, the environment, annotations and attributes.
#include "Policy.h"
#include "Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include <cstdlib>

using namespace llvm;
using namespace fpchain;

namespace {
/// One setting. Its option and its attribute have the same name.
class Setting {
public:
  Setting(StringRef Name, StringRef Help, ArrayRef<StringRef> Values,
          StringRef Default)
      : Name(Name), Values(Values), Default(Default),
        Option(Name, cl::desc(Help),
               isSwitch() ? cl::ValueOptional : cl::ValueRequired) {}

  /// lld loads plugins after it has parsed -mllvm, hence the variable.
  StringRef requested() const {
    if (Option.getNumOccurrences())
      return canonical(Option);
    StringRef Value = Default;
    SmallVector<StringRef> Flags;
    SplitString(std::getenv("FPCHAIN_PLUGIN_FLAGS"), Flags);
    for (StringRef Flag : Flags)
      if (Flag = Flag.ltrim('-');
          Flag.consume_front(Name) && Flag.consume_front("="))
        Value = Flag;
    return canonical(Value);
  }

  std::optional<unsigned> indexOf(StringRef Value) const {
    const auto *Found = find(Values, Value);
    if (Found == Values.end())
      return std::nullopt;
    return Found - Values.begin();
  }

  std::optional<unsigned> indexIn(const Function &F) const {
    return indexOf(F.getFnAttribute(Name).getValueAsString());
  }

  bool check(Module &M, StringRef Value, const Twine &Where) const {
    if (Value == Default || indexOf(Value))
      return true;
    // A module is stamped several times, and one error is enough.
    if (M.getNamedMetadata("fpchain.refused"))
      return false;
    M.getOrInsertNamedMetadata("fpchain.refused");
    M.getContext().emitError("fpchain: unknown value '" + Value + "' for " +
                             Name + Where +
                             "; expected one of: " + join(Values, ", "));
    return false;
  }

  StringRef Name;
  SmallVector<StringRef, 4> Values;

private:
  bool isSwitch() const { return Values.front() == "true"; }
  /// A switch is on by default, and is spelled as any of LLVM's.
  StringRef canonical(StringRef Value) const {
    if (isSwitch() && (Value == "1" || Value.equals_insensitive("true")))
      return Default;
    if (isSwitch() && (Value == "0" || Value.equals_insensitive("false")))
      return "false";
    return Value;
  }

  StringRef Default;
  cl::opt<std::string> Option;
};
} // namespace

// Values are in the order of their enumerations.
static Setting FramesSetting("fpchain-frames", "Where functions have a record",
                             {"off", "reserve", "calls", "all"}, "all");
static Setting ArmRecordSetting("fpchain-arm-record",
                                "The layout of records on 32-bit ARM",
                                {"apcs", "aapcs", "r7"}, "");
static Setting AsmSetting("fpchain-asm",
                          "What to do about assembly that loses the chain",
                          {"warn", "ignore", "error"}, "warn");
static Setting OptimizeX86("fpchain-x86-optimize",
                           "Rearrange x86-64 frames for fewer instructions",
                           {"true", "false"}, "");
static Setting
    OptimizeAArch64("fpchain-aarch64-optimize",
                    "Rearrange AArch64 frames for fewer instructions",
                    {"true", "false"}, "");
static const Setting *const Settings[] = {&FramesSetting, &ArmRecordSetting,
                                          &AsmSetting, &OptimizeX86,
                                          &OptimizeAArch64};

/// The mode of the unit that a function came from. It also marks the stamp.
static constexpr StringLiteral UnitAttribute = "fpchain-unit";

StringRef fpchain::nameOf(Frames Mode) {
  return FramesSetting.Values[static_cast<unsigned>(Mode)];
}

Frames fpchain::framesOf(const Function &F) {
  return static_cast<Frames>(FramesSetting.indexIn(F).value_or(0));
}

std::optional<fpchain_layout> fpchain::armRecordOf(const Function &F) {
  if (std::optional<unsigned> Index = ArmRecordSetting.indexIn(F))
    return static_cast<fpchain_layout>(FPCHAIN_LAYOUT_ARM_APCS + *Index);
  return std::nullopt;
}

AsmAction fpchain::asmActionOf(const Function &F) {
  return static_cast<AsmAction>(AsmSetting.indexIn(F).value_or(0));
}

/// A link can turn the optimizer off for bitcode that was stamped with it on.
bool fpchain::optimizesFrames(const Function &F) {
  const Setting &S = F.getParent()->getTargetTriple().isAArch64()
                         ? OptimizeAArch64
                         : OptimizeX86;
  return S.indexIn(F).value_or(0) == 0 && S.requested().empty();
}

bool fpchain::isCompiled(const Function &F) {
  return framesOf(F) != Frames::Off && !F.hasFnAttribute(Attribute::Naked);
}

bool fpchain::isStamped(const Function &F) {
  return F.hasFnAttribute(UnitAttribute);
}

bool fpchain::optsOut(const Function &F) {
  return framesOf(F) == Frames::Off && isStamped(F) &&
         F.getFnAttribute(UnitAttribute).getValueAsString() != "off";
}

Frames fpchain::defaultFrames() {
  return static_cast<Frames>(
      FramesSetting.indexOf(FramesSetting.requested()).value_or(0));
}

AsmAction fpchain::defaultAsmAction() {
  return static_cast<AsmAction>(
      AsmSetting.indexOf(AsmSetting.requested()).value_or(0));
}

/// Asks LLVM for as much of the mode as it can give by itself.
static void setStockAttributes(Function &F) {
  Frames Mode = framesOf(F);
  if (Mode == Frames::Off || F.hasFnAttribute(Attribute::Naked))
    return;
  StringRef Wanted = Mode == Frames::All     ? "all"
                     : Mode == Frames::Calls ? "non-leaf"
                                             : "reserved";
  StringRef Had = F.getFnAttribute("frame-pointer").getValueAsString();
  if (Had != Wanted)
    remark(F, "FramePointer",
           "set frame-pointer to '" + Wanted + "' from '" +
               (Had.empty() ? "none" : Had) + "' for mode '" + nameOf(Mode) +
               "'");
  AttrBuilder Attributes(F.getContext());
  if (Had != Wanted)
    Attributes.addAttribute("frame-pointer", Wanted);
  // Under EHABI this would not bring an .eh_frame, only references to
  // personality routines that a freestanding program lacks.
  const Triple &TT = F.getParent()->getTargetTriple();
  if (TT.getDefaultExceptionHandling() != ExceptionHandling::ARM &&
      F.getUWTableKind() != UWTableKind::Async)
    Attributes.addUWTableAttr(UWTableKind::Async);
  // An outlined sequence is a call to a function that has no record. AArch64
  // decides for itself, in Outliner.cpp.
  if (!TT.isAArch64() && !F.hasFnAttribute("nooutline"))
    Attributes.addAttribute("nooutline");
  // A function comes here three times, and a new list of attributes is dear.
  if (Attributes.hasAttributes())
    F.addFnAttrs(Attributes);
}

static void readAnnotations(Module &M) {
  const GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
  if (!List || !List->hasInitializer())
    return;
  for (const Use &Entry : List->getInitializer()->operands()) {
    const auto *Fields = dyn_cast<ConstantStruct>(Entry);
    if (!Fields)
      continue;
    auto *F = dyn_cast<Function>(Fields->getOperand(0)->stripPointerCasts());
    StringRef Text;
    if (F && !isStamped(*F) &&
        getConstantStringInfo(Fields->getOperand(1), Text) &&
        Text.consume_front("fpchain-frames="))
      F->addFnAttr(FramesSetting.Name, Text);
  }
}

bool fpchain::stampPolicy(Function &F) {
  if (!isStamped(F)) {
    AttrBuilder Stamp(F.getContext());
    Stamp.addAttribute(UnitAttribute, FramesSetting.requested());
    for (const Setting *S : Settings) {
      if (Attribute Own = F.getFnAttribute(S->Name); Own.isValid()) {
        if (!S->check(*F.getParent(), Own.getValueAsString(),
                      " on function '" + F.getName() + "'"))
          return false;
      } else if (StringRef Value = S->requested(); !Value.empty()) {
        Stamp.addAttribute(S->Name, Value);
      }
    }
    F.addFnAttrs(Stamp);
    if (optsOut(F))
      remark(F, "OptOut", "left as it is, because it opts out");
  }
  setStockAttributes(F);
  return true;
}

bool fpchain::stampPolicy(Module &M) {
  for (const Setting *S : Settings)
    if (!S->check(M, S->requested(), ""))
      return false;
  readAnnotations(M);
  return all_of(
      M, [](Function &F) { return F.isDeclaration() || stampPolicy(F); });
}

static void changeMode(Function &F, Frames Mode, StringRef Remark,
                       const Twine &Because) {
  remark(F, Remark,
         "compiled in mode '" + nameOf(Mode) + "', because " + Because);
  F.addFnAttr(FramesSetting.Name, nameOf(Mode));
  setStockAttributes(F);
}

void fpchain::strengthen(Function &F, Frames Mode, const Twine &Because) {
  if (framesOf(F) < Mode)
    changeMode(F, Mode, "StrongerMode", Because);
}

void fpchain::weaken(Function &F, Frames Mode, const Twine &Because) {
  if (framesOf(F) > Mode)
    changeMode(F, Mode, "WeakerMode", Because);
}
