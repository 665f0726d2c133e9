// The loaded modules, as far as a throw may trust what it remembers of them.
//
// The walker's list would bring its caches and its published note into every
// library that is linked with --unwinder=fpchain, and it costs more for each
// question than a whole throw may.
#ifndef FPCHAIN_THROW_MODULES_H
#define FPCHAIN_THROW_MODULES_H

#include "formats/Elf.h"

#pragma GCC visibility push(hidden)

namespace fpchain::throwing {

using namespace formats;

/// Tells a library from another that is loaded at its address later. The salt
/// is a hash of its address and its build ID, and is 0 for a module that stays.
struct Identity {
  uint32_t Salt;
  /// Of the build ID, in the first page.
  uint16_t IdOffset;
};

/// Start-up calls this before any other function here.
bool openOwnModule();
/// Whether an address is in the module that holds this code.
bool isOwn(Word Address);
/// Whether that module has PT_INTERP, as a dynamic program does.
bool namesLoader();
/// The lowest address of the module that holds an address, or 0. It is for
/// start-up, as it may take a lock.
Word moduleStart(Word Address);
/// Whether an address is in a module that is loaded for as long as this code.
bool staysLoaded(Word Address);

/// Fails if no module holds \p Pc, or one that could be mistaken for another.
bool findModule(Word Pc, Elf &Image, Identity &Id);

/// Checks identities during one throw. The library that it last confirmed was
/// loaded when the search began, and so was that of each frame which the throw
/// will meet. If a site has its salt, they are the same.
struct IdentityCheck {
  bool knows(Identity Id) const { return !Id.Salt || Id.Salt == Salt; }
  bool holds(Word Pc, Identity Id);

  uint32_t Salt = 0;
};

} // namespace fpchain::throwing

#pragma GCC visibility pop

#endif
