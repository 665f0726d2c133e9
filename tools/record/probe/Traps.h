// The trap instructions in one address space, and the buffers in which the
// instructions that they displace run. A trap stays while threads pass it, so
// none waits for another.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_TRAPS_H
#define FPCHAIN_TOOLS_RECORD_PROBE_TRAPS_H

#include "record/probe/Catalog.h"
#include "record/probe/Keeper.h"

namespace fpchain::record {

/// A function that takes a Tid needs that thread stopped, as Puppet does. One
/// that returns a string gives the cause of its failure, or nothing.
class Traps {
public:
  Traps(pid_t Pid, const Isa &Set);
  Traps(const Traps &) = delete;
  ~Traps() { removeAll(); }

  /// Takes over what a fork has copied, which may be less than the parent has.
  std::string inherit(const Traps &Parent, pid_t Tid, const AddressSpace &);

  std::string set(const Place &At);
  /// Whether its code is there, with or without traps.
  bool holdsCode(const Place &At) const;
  /// Takes over a trap that has been copied there, if there is one.
  bool adopt(const Place &At);
  /// Its code has been unmapped.
  void forget(Word Address) { All.erase(Address); }
  /// Also one that has been removed: a thread may have met it just before.
  bool has(Word Address) const { return All.count(Address); }

  /// Changes the registers of a thread whose pc is a trap's address, so that it
  /// goes on as if there were none. If that fails, the trap is removed.
  std::string pass(pid_t Tid, RegisterSet &Registers, const AddressSpace &);

  /// What a pc in a buffer stands for.
  std::optional<Relocated::Point> pointAt(Word Pc) const;
  /// Moves registers from a buffer to the program's code, if they are in one.
  bool leaveBuffer(RegisterSet &Registers) const;

  void removeAll();
  bool hasBuffers() const { return !Pages.empty(); }
  /// No thread may be in one, or able to enter one.
  void unmapBuffers(pid_t Tid, const AddressSpace &);

private:
  struct Trap {
    std::string Code;
    /// Nothing once it is removed.
    std::optional<Repair> Listed;
    Word Buffer = 0;
  };

  std::string read(Word Address, size_t Size) const;
  bool write(Word Address, std::string_view Bytes) const;
  void remove(Word Address, Trap &T);
  int64_t call(pid_t Tid, const AddressSpace &, long Number,
               const CallArguments &Arguments) const;
  std::string mapPage(pid_t Tid, const AddressSpace &, Word Near);
  std::string fillBuffer(pid_t Tid, const AddressSpace &, Word Address,
                         Trap &T);

  pid_t Pid;
  const Isa &Set;
  /// It stays usable if the process ceases to be dumpable.
  Descriptor Memory;
  std::map<Word, Trap> All;
  /// For each, the bytes that are in use.
  std::map<Word, size_t> Pages;
  std::map<Word, Relocated::Point> Points;
};

} // namespace fpchain::record

#endif
