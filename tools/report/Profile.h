// A profile in memory. Load.h has the steps that fill it.
//
// Equal stacks are stored once, so memory follows the number of distinct stacks
// and not the length of the run, unless each sample is asked for.
#ifndef FPCHAIN_TOOLS_REPORT_PROFILE_H
#define FPCHAIN_TOOLS_REPORT_PROFILE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Allocator.h"
#include <map>
#include <set>
#include <string>
#include <vector>

namespace fpchain::report {

/// Numbers strings from 0, which is the empty one.
class StringPool {
public:
  StringPool() { intern(""); }
  uint32_t intern(llvm::StringRef Text);
  llvm::StringRef operator[](uint32_t Id) const { return Strings[Id]; }
  uint32_t size() const { return Strings.size(); }

private:
  llvm::StringMap<uint32_t> Ids;
  std::vector<llvm::StringRef> Strings;
};

/// Frames that say something of a stack, and stand for no code.
enum class Marker : uint8_t { OffCpu, ShortWaits, MissingCaller };

/// Something that holds code.
struct Module {
  enum KindType : uint8_t {
    File,
    Kernel,
    Anonymous, ///< All of one process's memory that no file backs.
    Bytecode,  ///< What an interpreter's pcs point into, in one process.
    Python,    ///< Its offsets are twice an index in Sites.
    Marker     ///< No code: its locations are the values of Marker.
  };
  struct Segment {
    uint64_t Offset, Address, Size; ///< The address is the ELF file's own.
  };

  KindType Kind = File;
  std::string Path;
  std::string BuildId; ///< In hexadecimal; empty if none was recorded.
  /// Which file it was, if the record of its mapping had that for a build id.
  uint64_t Device = 0, Inode = 0;
  uint32_t Generation = 0; ///< Of the inode; 0 if it is not known.
  /// The parts of a file that were mapped as code: offsets and sizes.
  std::set<std::pair<uint64_t, uint64_t>> Extents;
  std::vector<Segment> Code; ///< Of a file, once its names have been sought.
  bool WasDeleted = false;   ///< Whatever is at its path now came later.
  bool IsKeptByPerf = false; ///< perf recorded it, and has its own cache.
  /// Whose perf maps describe anonymous code: the process, then each ancestor
  /// whose memory it inherited.
  std::vector<uint32_t> Pids;
  /// Where the kernel's text lay, and the symbol at its start.
  uint64_t KernelStart = 0, KernelSize = 0;
  std::string KernelAnchor;
  /// Each is "FUNCTION (FILE:LINE)", and the length of FUNCTION.
  std::vector<std::pair<std::string, uint64_t>> Sites;
};

struct Function {
  enum KindType : uint8_t {
    Program,
    Library,
    Kernel,
    Jit,
    Unmapped,
    Interpreted,
    OffCpu ///< The leaf of every stack of a wait.
  };
  uint32_t Name, LibraryName, SourceFile; ///< In Profile::Strings.
  KindType Kind;
  /// Stands for code with no symbol; a run of such frames is shown as one.
  bool IsPlaceholder;

  /// Equal for functions that a reader could not tell apart.
  uint64_t identity() const { return uint64_t(Name) << 32 | LibraryName; }
};

struct Frame {
  uint32_t Function;
  uint32_t Line : 31;
  uint32_t IsInlined : 1;
};

struct Location {
  uint64_t Offset; ///< In a file; elsewhere the address itself.
  uint32_t Module;
  bool IsReturnAddress;
  bool StartsThread = false;
  bool FollowsNoCall = false; ///< Set only for the ends of broken stacks.
  uint16_t NumFrames = 0;
  uint32_t FirstFrame = 0; ///< In Profile::Frames, outermost first.
};

enum class Verdict : uint8_t {
  Whole,  ///< It reaches the start of its thread.
  Cut,    ///< It was deeper than the recorder's limit.
  Broken, ///< The chain ended early.
  None,   ///< The sample stands for waits whose stacks were not taken.
  /// perf does not say why a chain ended; resolveStacks settles these.
  Unknown,
  UnknownAtLimit,
  WholeOrCut
};

/// What became of the sampled function's caller, which perf's plain walk skips
/// while that function has no frame record.
enum class CallerState : uint8_t { Recorded, Restored, Missing };

struct Cost {
  uint64_t Samples = 0;
  uint64_t Weight = 0; ///< The sum of their periods.

  Cost &operator+=(const Cost &Other) {
    Samples += Other.Samples;
    Weight += Other.Weight;
    return *this;
  }
};

struct Stack {
  llvm::ArrayRef<uint32_t> Locations; ///< Innermost first.
  Cost Total;
  uint32_t ThreadName;
  Verdict Ending;
  CallerState Caller = CallerState::Recorded;
  bool OutranCopy = false; ///< It is cut where its copy of the stack ended.
  bool IsTrusted = false;  ///< No table vouches for one of its frames.
};

struct Thread {
  uint32_t Name = 0; ///< The last that it was sampled with.
  uint32_t Pid = 0;
  Cost Total;
};

struct Sample {
  uint64_t TimeNs; ///< For a wait, when it ended.
  uint64_t Weight;
  uint32_t Stack; ///< In Event::Stacks.
  uint32_t Tid;
};

/// The samples of one kind of event.
struct Event {
  enum UnitType : uint8_t { Count, CpuTime, WaitTime, Hits };
  std::string Name;
  UnitType Unit = Count;
  bool IsClock = false; ///< Its weights are nanoseconds, on or off the CPU.
  bool HasUserStacks = true;
  Cost Total;
  uint64_t Lost = 0; ///< Samples that the recorder dropped.
  std::vector<Stack> Stacks;
  std::map<uint32_t, Thread> Threads; ///< By tid.
  std::vector<Sample> Samples; ///< In time order; see LoadOptions::KeepSamples.

  double percent(Cost C) const;

  /// The cost of the stacks that \p Counts picks.
  Cost costWhere(llvm::function_ref<bool(const Stack &)> Counts) const;

  /// Drops the other samples, and the stacks and threads that only they had.
  void keepOnly(llvm::function_ref<bool(const Sample &)> Keeps);
};

struct Profile {
  std::string Title;
  StringPool Strings; ///< Printable UTF-8, all of them.
  std::vector<Module> Modules;
  std::vector<Location> Locations;
  /// For a restored caller that may have made any of several calls, the offsets
  /// of the others. Its location has the frames that all of them share.
  std::map<uint32_t, std::vector<uint64_t>> OtherSites;
  std::vector<Frame> Frames;
  std::vector<Function> Functions;
  std::vector<Event> Events;
  std::map<uint32_t, uint32_t> ProcessNames; ///< By pid; in Strings.
  uint64_t DroppedSamples = 0;
  uint64_t DurationNs = 0; ///< Of the longest file.
  /// The span of all samples of all files; both are 0 if they have no times.
  uint64_t StartNs = 0, EndNs = 0;
  llvm::BumpPtrAllocator StackStorage;

  llvm::ArrayRef<Frame> frames(uint32_t LocationId) const {
    const Location &L = Locations[LocationId];
    return {Frames.data() + L.FirstFrame, L.NumFrames};
  }
  const Function &function(Frame F) const { return Functions[F.Function]; }

  uint32_t addFunction(const Function &F) {
    Functions.push_back(F);
    return Functions.size() - 1;
  }

  /// Replaces \p Result by the frames of \p S, outermost first.
  void expand(const Stack &S, std::vector<Frame> &Result) const;
};

/// Stacks that differ only in where they are within the same functions.
struct MergedStack {
  const Stack *Example;
  Cost Total;
};

/// Merges the stacks whose function names agree, and in interpreted code their
/// lines too; heaviest first.
std::vector<MergedStack> mergeByName(const Profile &P, const Event &E,
                                     bool KeepThreadsApart);

} // namespace fpchain::report

#endif
