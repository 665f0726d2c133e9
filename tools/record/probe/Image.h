// One address space of the program: the threads that share it, and the probes
// in its code.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_IMAGE_H
#define FPCHAIN_TOOLS_RECORD_PROBE_IMAGE_H

#include "record/probe/Traps.h"
#include "record/probe/Watch.h"

namespace fpchain::record {

/// What every image shares.
struct ProbeContext {
  Session &S;
  const Isa &Set;
  Catalog &Functions;
  Hits &Recorded;
  ProbeKind Kind;
  /// No probe is set from now on.
  bool IsEnding = false;
};

class Image {
public:
  Image(ProbeContext &Shared, pid_t Tid);
  /// After a fork. The thread must be stopped.
  void inherit(const Image &Parent, pid_t Tid);
  /// Likewise, when the parent is not known.
  void adopt(pid_t Tid);

  void addThread(pid_t Tid);
  void removeThread(pid_t Tid) { Watches.erase(Tid); }

  /// Probes the code that has been mapped, and forgets what has been unmapped.
  /// With \p HasRun, ifuncs may have been resolved already.
  void update(pid_t Tid, bool HasRun = false);
  /// An ifunc has chosen this address.
  void addChosen(pid_t Tid, Word Address, unsigned Function);
  const Place *placeAt(Word Address) const;
  /// Looks for code that has been unmapped, or replaced by a copy.
  void review(pid_t Tid);

  /// A Watch has stopped the thread.
  void serveWatches(pid_t Tid, const StoppedThread &Thread, int Sender);
  void catchUp();
  void removeProbes();

  Traps Patches;

private:
  const AddressSpace &spaceOf(pid_t Tid) const;
  void add(const Place &At);
  void watch(const Place &At, pid_t Tid);
  void unwatch(Word Address);

  ProbeContext &Shared;
  Places Known;
  /// The places that have events in place of a trap.
  std::set<Word> Watched;
  /// It has an entry for every thread.
  std::map<pid_t, std::map<Word, Watch>> Watches;
  std::optional<Repair> Listed;
  bool IsUnreachable = false, IsOrphan = false;
};

} // namespace fpchain::record

#endif
