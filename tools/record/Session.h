// One recording from outside: the loop, and all that engines share.
#ifndef FPCHAIN_TOOLS_RECORD_SESSION_H
#define FPCHAIN_TOOLS_RECORD_SESSION_H

#include "record/Child.h"
#include "record/Engine.h"
#include "record/Output.h"

#include <poll.h>

namespace fpchain::record {

class Session {
public:
  /// Command is null for a process that was running. It is released by `run`.
  Session(const Settings &Asked, Signals &Incoming, Child *Command);
  ~Session();

  /// Records until the end, and says what it wrote. Throws a Failure.
  void run();

  /// It may be called from an engine's poll.
  Engine &add(std::unique_ptr<Engine> New);
  /// Finishes an engine before the others. It may be called from its poll.
  void retire(Engine &Old);
  bool isRetired(const Engine &E) const { return Retired.count(&E); }
  /// Ends the recording after this round of polls.
  void end() { End = 0; }
  /// Wakes the session when this descriptor is readable.
  void watch(int Descriptor) { Watched.push_back({Descriptor, POLLIN, 0}); }

  /// Brings the tasks up to now, as they must be before a walk of live memory.
  void catchUp() { Horizon = Buffers.drain(); }
  /// Every record up to this time has been handled.
  Nanoseconds horizon() const { return Horizon; }
  /// Tells the engines that one of them has stopped a thread.
  void noteHeld(pid_t Tid);
  /// An engine that traces must pass on each exit that it collects.
  void noteExit(pid_t Tid, int WaitStatus);

  /// Large rings, for events that copy stacks.
  RingSet &sampleRings();
  /// The series of CPU time, which the first call adds.
  Series &cpuTime();
  /// Adds to the last line.
  void remark(const std::string &Text) { Remarks.insert(Text); }

  const Settings &Asked;
  const pid_t Pid;
  Rings Buffers;
  Tasks Targets{Buffers};
  Output Profile{Targets};
  /// Set before `run` by an engine whose samples may have them.
  bool HasKernelFrames = false;
  /// What `run` throws once the profile is whole, if anything.
  std::string LateError;

private:
  void begin();
  /// Returns false if a signal ends the recording.
  bool sleep(Nanoseconds Until);
  bool hasTargetExited();
  std::string counted(uint64_t Samples) const;
  std::string summary() const;

  Signals &Incoming;
  Child *Command;
  std::list<std::unique_ptr<Engine>> Engines;
  std::set<const Engine *> Retired;
  std::string EngineNames;
  std::vector<pollfd> Watched;
  RingSet *SampleRings = nullptr;
  Series *CpuTime = nullptr;
  std::set<std::string> Remarks;
  Nanoseconds Horizon = 0, End = UINT64_MAX;
};

} // namespace fpchain::record

#endif
