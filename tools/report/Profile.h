// A profile in memory. `fpchain report` fills it in three steps:
//
//   readPerfData   samples become distinct stacks of places in files
//   symbolize      each place gets its functions, inlined ones included
//   judgeStacks    each stack is found whole, cut or broken
//
// Equal stacks are stored once, so memory follows the number of distinct stacks
// and not the length of the run.
#ifndef FPCHAIN_TOOLS_REPORT_PROFILE_H
#define FPCHAIN_TOOLS_REPORT_PROFILE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Allocator.h"
#include <map>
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

/// Something that holds code.
struct Module {
  enum KindType : uint8_t {
    File,
    Kernel,
    Anonymous ///< All of one process's memory that no file backs.
  };
  KindType Kind = File;
  std::string Path;
  std::string BuildId; ///< In hexadecimal; empty if none was recorded.
  /// Whose perf maps describe anonymous code: a child inherits its parent's.
  uint32_t Pid = 0, ParentPid = 0;
  /// Where the kernel's text lay, and the symbol at its start.
  uint64_t KernelStart = 0, KernelSize = 0;
  std::string KernelAnchor;
};

struct Function {
  enum KindType : uint8_t { Program, Library, Kernel, Jit, Unmapped };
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
  uint16_t NumFrames = 0;
  uint32_t FirstFrame = 0; ///< In Profile::Frames, outermost first.
};

enum class Verdict : uint8_t {
  Whole,  ///< It reaches the start of its thread.
  Cut,    ///< It was deeper than the recorder's limit.
  Broken, ///< The chain ended early.
  /// perf does not say why a chain ended; judgeStacks settles these two.
  Unknown,
  UnknownAtLimit
};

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
};

struct Thread {
  uint32_t Name = 0;
  Cost Total;
};

/// The samples of one kind of event.
struct Event {
  std::string Name;
  bool IsClock = false; ///< Its periods are nanoseconds.
  bool HasUserStacks = true;
  Cost Total;
  std::vector<Stack> Stacks;
  std::map<uint32_t, Thread> Threads;

  double percent(Cost C) const;
};

struct Profile {
  std::string Title;
  StringPool Strings; ///< Printable UTF-8, all of them.
  std::vector<Module> Modules;
  std::vector<Location> Locations;
  std::vector<Frame> Frames;
  std::vector<Function> Functions;
  std::vector<Event> Events;
  uint64_t DroppedSamples = 0;
  uint64_t DurationNs = 0;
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

/// Merges the stacks whose function names agree; heaviest first.
std::vector<MergedStack> mergeByName(const Profile &P, const Event &E,
                                     bool KeepThreadsApart);

} // namespace fpchain::report

#endif
