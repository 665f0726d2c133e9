// The loaded ELF object that holds an address, and where its tables are.
#ifndef FPCHAIN_WALK_OBJECT_H
#define FPCHAIN_WALK_OBJECT_H

#include "walk/Bytes.h"

#include <link.h>

namespace fpchain::walk {

struct Object {
  Word Bias = 0;
  const ElfW(Phdr) *Headers = nullptr;
  Word HeaderCount = 0;
  Word Entry = 0;
  bool IsProgram = false;

  /// The executable segment that holds the address.
  Span Code;
  /// Goes into the keys of this object's cached rules: 0 if it cannot be
  /// unloaded, and otherwise a hash of its build id and its place.
  uint32_t Salt = 0;
  /// False if a successor at the same address could not be told from it.
  bool Cacheable = true;

  /// The readable segment that holds \p Address, or nothing.
  Span segmentAt(Word Address) const;
  /// The contents of the first program header of this type, if readable.
  Span contents(uint32_t Type) const;
  /// The descriptor of a note, or nothing.
  Span note(const char *Name, uint32_t Type) const;

private:
  Span contents(const ElfW(Phdr) & Header) const;
};

/// Takes no lock. Fails unless \p Address is in an executable segment.
bool findObject(Word Address, Object &Found);

} // namespace fpchain::walk

#endif
