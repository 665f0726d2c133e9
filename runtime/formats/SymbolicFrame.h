// Executes moves, loads and stores on symbols: each register holds "register R
// as it was, plus N", or the word at such an address. What they hold when the
// function returns is its unwind rule.
#ifndef FPCHAIN_FORMATS_SYMBOLICFRAME_H
#define FPCHAIN_FORMATS_SYMBOLICFRAME_H

#include "formats/Rules.h"

namespace fpchain::formats {

class SymbolicFrame {
public:
  static constexpr Location Unknown = {Location::Undefined, 0, 0};

  explicit SymbolicFrame(FrameRules &Rules) : Rules(Rules) { restart(); }

  void restart() {
    Rules.reset(Location::RegisterPlus);
    for (unsigned I = 0; I < Rules.File.Columns; ++I)
      Rules.Columns[I].Register = I;
    StoreCount = 0;
    Overflowed = false;
  }

  Location &operator[](unsigned Column) { return Rules.Columns[Column]; }

  /// The value of a register, plus a constant.
  Location plus(unsigned Column, uint32_t Offset) const {
    Location Value = Rules.Columns[Column];
    if (Offset && Value.How != Location::RegisterPlus)
      return Unknown;
    Value.Offset = static_cast<int32_t>(Value.Offset + Offset);
    return Value;
  }

  void add(unsigned Column, uint32_t Offset) {
    Rules.Columns[Column] = plus(Column, Offset);
  }

  Location load(Location Address) const {
    if (Address.How != Location::RegisterPlus)
      return Unknown;
    unsigned I = findStore(Address);
    if (I < StoreCount)
      return Stores[I].Value;
    return {Location::AtRegisterPlus, Address.Register, Address.Offset};
  }

  void store(Location Address, Location Value) {
    if (Address.How != Location::RegisterPlus)
      return;
    unsigned I = findStore(Address);
    Overflowed |= I == MaxStores;
    if (I == MaxStores)
      return;
    Stores[I] = {Address, Value};
    StoreCount += I == StoreCount;
  }

  /// Turns the state into rules.
  bool finish(Location ReturnAddress) {
    const unsigned Sp = Rules.File.Sp;
    Location Cfa = Rules.Columns[Sp];
    if (Overflowed || Cfa.How == Location::Undefined ||
        ReturnAddress.How == Location::Undefined)
      return false;
    Rules.Cfa = Cfa;
    Rules.Columns[Rules.File.ReturnColumn] = ReturnAddress;
    Rules.Columns[Sp] = {};
    for (unsigned I = 0; I < Rules.File.Columns; ++I) {
      Location &L = Rules.Columns[I];
      if (L.How == Location::RegisterPlus && L.Register == I && !L.Offset)
        L = {};
      else if (L.How == Location::AtRegisterPlus &&
               Cfa.How == Location::RegisterPlus && L.Register == Cfa.Register)
        L = {Location::AtCfaPlus, 0,
             static_cast<int32_t>(uint32_t(L.Offset) - Cfa.Offset)};
    }
    return true;
  }

  /// Turns the state after a prologue into the rules that undo it.
  bool invert() {
    Location Sp = Rules.Columns[Rules.File.Sp];
    if (Sp.How != Location::RegisterPlus || Sp.Register != Rules.File.Sp)
      return false;
    Rules.reset(Location::Unchanged);
    Rules.Cfa = {Location::RegisterPlus, Rules.File.Sp, -Sp.Offset};
    for (unsigned I = 0; I < StoreCount; ++I)
      if (Location Value = Stores[I].Value;
          Value.How == Location::RegisterPlus && !Value.Offset)
        Rules.Columns[Value.Register] = {Location::AtCfaPlus, 0,
                                         Stores[I].Address.Offset};
    return Rules.Columns[Rules.File.ReturnColumn].How == Location::AtCfaPlus;
  }

private:
  static constexpr unsigned MaxStores = 32;

  unsigned findStore(Location Address) const {
    unsigned I = 0;
    while (I < StoreCount && (Stores[I].Address.Register != Address.Register ||
                              Stores[I].Address.Offset != Address.Offset))
      ++I;
    return I;
  }

  FrameRules &Rules;
  struct {
    Location Address, Value;
  } Stores[MaxStores];
  unsigned StoreCount;
  bool Overflowed;
};

} // namespace fpchain::formats

#endif
