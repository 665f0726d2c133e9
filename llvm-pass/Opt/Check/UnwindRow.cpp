#include "Opt/Check/UnwindRow.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/MC/MCDwarf.h"

using namespace llvm;
using namespace fpchain::check;

std::optional<int64_t> UnwindRow::slotOf(unsigned Reg) const {
  for (auto [Saved, Slot] : Slots)
    if (Saved == Reg)
      return Slot;
  return std::nullopt;
}

void UnwindRow::setSlot(unsigned Reg, std::optional<int64_t> Slot) {
  erase_if(Slots, [&](const auto &Rule) { return Rule.first == Reg; });
  if (Slot)
    Slots.emplace_back(Reg, *Slot);
}

bool UnwindRow::apply(const MCCFIInstruction &Directive,
                      const UnwindRow &Initial) {
  switch (Directive.getOperation()) {
  case MCCFIInstruction::OpDefCfa:
    Offset = Directive.getOffset();
    [[fallthrough]];
  case MCCFIInstruction::OpDefCfaRegister:
    Base = Directive.getRegister();
    return true;
  case MCCFIInstruction::OpDefCfaOffset:
    Offset = Directive.getOffset();
    return true;
  case MCCFIInstruction::OpAdjustCfaOffset:
    Offset += Directive.getOffset();
    return true;
  case MCCFIInstruction::OpOffset:
    setSlot(Directive.getRegister(), Directive.getOffset());
    return true;
  case MCCFIInstruction::OpRestore:
    setSlot(Directive.getRegister(), Initial.slotOf(Directive.getRegister()));
    return true;
  case MCCFIInstruction::OpSameValue:
    setSlot(Directive.getRegister(), std::nullopt);
    return true;
  case MCCFIInstruction::OpGnuArgsSize:
    ArgumentBytes = Directive.getOffset();
    return true;
  case MCCFIInstruction::OpNegateRAState:
    Signed = !Signed;
    return true;
  default:
    return false;
  }
}
