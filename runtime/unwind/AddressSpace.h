// What a walk asks about the process whose stack it unwinds. The answers may
// come from the loader, /proc, a profile's records or a core file.
#ifndef FPCHAIN_UNWIND_ADDRESSSPACE_H
#define FPCHAIN_UNWIND_ADDRESSSPACE_H

#include "formats/Elf.h"
#include "unwind/Cache.h"
#include "unwind/Memory.h"

namespace fpchain::unwind {

/// A program or a library, at its place.
struct Module {
  Elf Image;
  /// The executable segment that holds the pc that was asked for.
  Span Code;
  bool IsProgram = false;
  /// The program has made the code unreadable, whatever its header says.
  bool IsHidden = false;

  /// False if a successor at the same address could not be told from it.
  bool Cacheable = true;
  /// Goes into the keys of its cached rules, and tells it from a successor. It
  /// is 0 if the module stays, or if the caches are cleared when it goes.
  uint32_t Salt = 0;

  /// Where .eh_frame is. GCC links static programs without the PT_GNU_EH_FRAME
  /// that would say so.
  Span EhFrameSection;
  /// musl's exit and pthread_exit. Its start-up code has no unwind tables, and
  /// is known by handing a result to one of them.
  Word Exits[2] = {};

  /// Sets those two from the sections of a file that has been placed.
  void prepare();

  /// Execute-only code has none, and is described by its tables alone.
  Bytes readableCode() const {
    return IsHidden ? Bytes() : Image.segmentAt(Code.Begin);
  }
};

/// As a Reader, it is asked only for code that no module holds.
class AddressSpace : public Reader {
public:
  constexpr explicit AddressSpace(Caches &Cache) : Cache(Cache) {}

  Caches &Cache;

  /// Fails unless \p Pc is in an executable segment.
  virtual bool findModule(Word /*Pc*/, Module & /*Found*/) { return false; }

  /// Whether a module's code at \p Pc is execute-only by mprotect, or unmapped
  /// on its way to huge pages. It may cost a system call.
  virtual bool hidesCode(Word /*Pc*/) { return false; }

  /// As findModule, for a caller that will read the code.
  bool openModule(Word Pc, Module &Found) {
    if (!findModule(Pc, Found))
      return false;
    Found.IsHidden = hidesCode(Pc);
    return true;
  }

  /// Whether a pc that no module holds may be in executable memory.
  virtual bool mayBeCode(Word Pc) {
    Bytes Window;
    return Pc + 1 && view({Pc, Pc + 1}, Window);
  }

  /// Whether fpchain_register_code has declared it.
  virtual bool isRegistered(Word /*Pc*/) { return false; }

  /// SVE's vector length in units of 8 bytes, or 0.
  virtual Word vectorGranules() { return 0; }

protected:
  ~AddressSpace() = default;
};

} // namespace fpchain::unwind

#endif
