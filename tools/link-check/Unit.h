// What one input of a link says about calling conventions and layouts.
#ifndef FPCHAIN_TOOLS_LINKCHECK_UNIT_H
#define FPCHAIN_TOOLS_LINKCHECK_UNIT_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"
#include <set>
#include <string>
#include <vector>

namespace fpchain::linkcheck {

/// The symbols that some unit lists as changed, each with its CallingConv::ID.
using ChangedSymbols = llvm::StringMap<unsigned>;

/// The register map with which a unit defines or calls a symbol.
enum class RegisterMap {
  Stock,
  Changed,
  /// Assembly, or compiled code that strip has left looking like it.
  Undeclared,
  /// Code of ours that only takes the address.
  Unused
};

/// Ordered by the linker's preference.
enum class Definition { None, Shared, Weak, Strong };

struct Mention {
  std::string Symbol;
  Definition Defines;
  RegisterMap Map;
  bool IsHidden;
};

/// An object, an archive member or a shared library.
struct Unit {
  std::string Name;
  llvm::MemoryBufferRef Contents;
  bool IsShared = false;
  /// Only of changed symbols.
  std::vector<Mention> Mentions;
  /// Each enum fpchain_layout that its code has.
  std::set<unsigned> Layouts;
};

/// Adds the unit's symbol list, if it has one. Bitcode has none.
llvm::Error readSymbolList(const Unit &U, ChangedSymbols &Changed);

/// Fills in the rest of \p U. \p LTOIsOff is whether bitcode that carries no
/// mode of its own was compiled with --frames=off.
llvm::Error readUnit(Unit &U, const ChangedSymbols &Changed, bool LTOIsOff);

} // namespace fpchain::linkcheck

#endif
