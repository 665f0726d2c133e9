#include "check/flow/Record.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace fpchain::check {
namespace {

struct Shape {
  int Previous, Return;
};

/// Deeper than code ever nests records within one function.
constexpr unsigned MaxNesting = 4;

Shape shapeOf(const fpchain_layout_info &Layout) {
  return {Layout.previous_fp_offset, Layout.return_address_offset};
}

bool isRecord(const Machine &, const State &, Value At, Shape, unsigned Depth);

bool holdsLink(const Machine &M, const State &S, Value At, Shape Is,
               unsigned Depth = 0) {
  const Value *Link = S.load(At.plus(Is.Previous));
  if (!Link || Link->isCallerFrame())
    return Link;
  return Link->Is == Value::Stack && Depth < MaxNesting &&
         (Link->Base != At.Base || Link->Offset > At.Offset) &&
         isRecord(M, S, *Link, Is, Depth + 1);
}

/// A record below the function's first one returns into the function itself.
bool holdsReturn(const Machine &M, const State &S, Value At, Shape Is) {
  const Value *Pc = S.load(At.plus(Is.Return));
  const Value *Link = S.load(At.plus(Is.Previous));
  return Pc && (Pc->Is == Value::ReturnAddress ||
                (Pc->Is == Value::Address && Link && Link->Is == Value::Stack &&
                 M.Binary.isCode(Pc->Offset)));
}

bool isRecord(const Machine &M, const State &S, Value At, Shape Is,
              unsigned Depth = 0) {
  return holdsLink(M, S, At, Is, Depth) && holdsReturn(M, S, At, Is);
}

/// The other layout that the record at the frame register has, if any.
StringRef otherLayout(const Machine &M, const State &S) {
  if (M.Arch.Layouts.size() == 1)
    return "";
  for (fpchain_layout Id : M.Arch.Layouts) {
    fpchain_layout_info Layout = fpchain_describe_layout(Id);
    if (isRecord(M, S, S.Regs[M.FP], shapeOf(Layout)))
      return Layout.previous_fp_offset ? "the apcs" : "the aapcs";
  }
  return isRecord(M, S, S.Regs[M.FP], {-4, 0}) ? "GCC's ARM" : "";
}

/// Where the stack holds Wanted, relative to the frame register.
std::optional<int64_t> distanceTo(const Machine &M, const State &S,
                                  Value::Kind Wanted) {
  const Value &At = S.Regs[M.FP];
  for (const Slot &Word : S.Slots)
    if (Word.Holds == Value::of(Wanted) && Word.Where.Base == At.Base)
      return Word.Where.plus(-uint64_t(At.Offset)).Offset;
  return std::nullopt;
}

std::string word(const Machine &M, int64_t Offset) {
  std::string Text = std::string("[") + M.Layout.register_name;
  if (Offset)
    Text += (Offset > 0 ? "+" : "") + std::to_string(Offset);
  return Text + "]";
}

} // namespace

std::optional<Problem> judgeFrame(const Machine &M, const State &S,
                                  bool WasLinked) {
  const Value &At = S.Regs[M.FP], &SP = S.Regs[M.SP];
  if (At.isCallerFrame())
    return std::nullopt;
  if (At.Is != Value::Stack)
    return Problem::Clobbered;
  Shape Is = shapeOf(M.Layout);
  if (isRecord(M, S, At, Is)) {
    // A signal handler overwrites whatever lies below sp and the red zone.
    int64_t Margin = At.plus(Is.Previous).plus(-uint64_t(SP.Offset)).Offset;
    if (SP.Base == At.Base &&
        Margin < -int64_t(M.Arch.RedZoneBytes + M.SparedBytes))
      return Problem::ReleasedRecord;
    return std::nullopt;
  }
  if (WasLinked)
    return Problem::OverwrittenRecord;
  if (!otherLayout(M, S).empty())
    return Problem::WrongLayout;
  // A pointer to a local is not an attempt at a record.
  std::optional<int64_t> Saved = distanceTo(M, S, Value::CallerFrame);
  bool IsNear = Saved && *Saved >= -16 && *Saved <= 16;
  return IsNear || holdsLink(M, S, At, Is) || holdsReturn(M, S, At, Is)
             ? Problem::MisplacedRecord
             : Problem::Clobbered;
}

bool callCompletesRecord(const Machine &M, const State &S) {
  const Value &At = S.Regs[M.FP];
  Shape Is = shapeOf(M.Layout);
  return M.Arch.callsPush() &&
         At.plus(Is.Return + M.Arch.WordBytes) == S.Regs[M.SP] &&
         holdsLink(M, S, At, Is);
}

std::string explainFrame(const Machine &M, const State &S, Problem What) {
  std::string FP = M.Layout.register_name;
  const Value &At = S.Regs[M.FP];
  Shape Is = shapeOf(M.Layout);
  if (What == Problem::Clobbered)
    return FP + (At.isStack() ? " points into the stack, but not at a record"
                              : " gets a value that is not a frame record");
  if (What == Problem::EarlyLink)
    return FP + " points at a record that is completed only later";
  if (What == Problem::ReleasedRecord)
    return FP + " points at a record below the stack pointer";
  if (What == Problem::WrongLayout)
    return formatv("the record has {0} layout, not {1}", otherLayout(M, S),
                   M.Layout.name);

  bool HasLink = holdsLink(M, S, At, Is);
  std::string Name = HasLink ? "the return address" : "the caller's " + FP;
  std::string Place = word(M, HasLink ? Is.Return : Is.Previous);
  if (What == Problem::OverwrittenRecord)
    return Name + " at " + Place + " is overwritten while the record is linked";
  std::string Text = Place + " does not hold " + Name;
  if (auto Found =
          distanceTo(M, S, HasLink ? Value::ReturnAddress : Value::CallerFrame))
    Text += ", which is at " + word(M, *Found);
  return Text;
}

bool reloadedWithReturnAddress(const Machine &M, const State &S, Value Link) {
  const Value &FP = S.Regs[M.FP];
  if (FP.Is != Value::Reloaded || Link.Is != Value::Reloaded ||
      FP.Base != Link.Base)
    return false;
  return any_of(S.Slots, [&](const Slot &Saved) {
    const Value *Beside =
        S.load(Saved.Where.plus(uint64_t(Link.Offset) - FP.Offset));
    return Saved.Holds.isCallerFrame() && Saved.Where.Base != FP.Base &&
           Beside && Beside->Is == Value::ReturnAddress;
  });
}

} // namespace fpchain::check
