// The code of another process, and walks through it. The mappings may come from
// /proc, from perf's records or from a core file.
#ifndef FPCHAIN_TOOLS_PROCESS_ADDRESSSPACE_H
#define FPCHAIN_TOOLS_PROCESS_ADDRESSSPACE_H

#include "process/Python.h"

namespace fpchain::process {

struct Stack {
  /// Innermost first.
  std::vector<Word> Pcs;
  /// For each, its enum fpchain_entry.
  std::vector<uint8_t> Kinds;
  /// For each, its sp. Only with AddressSpace::KeepsSps, and without Python.
  std::vector<Word> Sps;
  fpchain_end End = FPCHAIN_END_UNKNOWN_CODE;

  bool isWhole() const { return End == FPCHAIN_END_COMPLETE; }
};

/// Executable memory.
struct Region : Mapping {
  /// Null for generated code, or if the file was not found.
  ObjectFile::Pointer File;
};

/// A copy of one is what a fork leaves; an exec starts a new one.
class AddressSpace {
public:
  AddressSpace();
  AddressSpace(const AddressSpace &Other);
  AddressSpace &operator=(const AddressSpace &Other);
  /// Unlike a copy, it keeps the names of Python's frames.
  // NOLINTNEXTLINE(performance-move-constructor-init)
  AddressSpace(AddressSpace &&Other) noexcept : AddressSpace(Other) {
    Interpreter = std::move(Other.Interpreter);
  }
  ~AddressSpace();

  /// Replaces whatever M overlaps. The first file is taken to be the program.
  const Region &map(const Mapping &M, ObjectFile::Pointer File);
  void unmap(uint64_t Start, uint64_t End);
  /// Makes it hold the code that a live process has now, if that can be read.
  /// Returns the starts of the regions that are new.
  std::vector<uint64_t> mapAll(pid_t Tid, ObjectFinder &Files);

  const Region *find(Word Address) const;
  /// By their starts.
  const std::map<uint64_t, Region> &regions() const { return Regions; }
  const ObjectFile *program() const { return Program.get(); }
  /// Sets the architecture until a program is mapped. At first it is the
  /// host's.
  void assume(const Abi &Its) {
    Target = &Its;
    Machine = unwind::machineFor(Its.Layout);
  }
  const Abi &abi() const { return *Target; }
  const unwind::Machine &machine() const { return *Machine; }

  /// Takes a sample's sample_regs_user, and a word for each bit of that.
  unwind::Registers registersFromPerf(uint64_t Mask, const uint64_t *Values,
                                      unwind::Reader *Code = nullptr);
  unwind::Registers registersOf(const RegisterSet &Set) const;
  /// Only sp and the pc.
  unwind::Registers registersOf(const BlockedCall &Call, unwind::Reader &Code);

  /// Walks a copy of a stack, which begins at sp. Code, unless it is null,
  /// reads generated code and the runtime's registry of it.
  Stack walkCopy(const unwind::Registers &From, std::string_view Copy,
                 unwind::Reader *Code = nullptr);
  /// Walks a thread that cannot run meanwhile. With its thread pointer, that
  /// takes in its fibers and interpreted frames. Python's do not need it.
  Stack walk(const unwind::Registers &From, unwind::Reader &Memory,
             Word ThreadPointer = 0);
  Stack walk(const StoppedThread &Thread, unwind::Reader &Memory) {
    return walk(registersOf(Thread.Set), Memory, Thread.ThreadPointer);
  }
  /// The same in a live process.
  Stack walk(const StoppedThread &Thread, pid_t Tid);

  /// Whether it holds libfpchain, and so may have fibers or interpreted frames.
  bool hasRuntime() const { return !Published.empty(); }

  /// Where the first copy of libfpchain publishes its state, or 0.
  Word published() const {
    return hasRuntime() ? Published.begin()->second : 0;
  }

  /// Null unless it holds an interpreter whose frames can be read.
  Python *python() { return hasPython() ? &*Interpreter : nullptr; }
  bool hasPython() const {
    return Interpreter && Interpreter->refusal().empty();
  }
  /// Why it holds one whose frames cannot be, or nothing.
  std::string pythonWarning() const {
    return Interpreter ? Interpreter->refusal() : "";
  }
  const PythonSite *pythonSiteAt(Word Pc) const {
    return Interpreter ? Interpreter->siteAt(Pc) : nullptr;
  }

  bool KeepsSps = false;

private:
  class Modules;
  Modules &modules(unwind::Reader *Memory);
  Stack run(unwind::Memory Memory, const unwind::Registers &From,
            unwind::ThreadLinks Links);

  std::map<uint64_t, Region> Regions;
  ObjectFile::Pointer Program;
  Word ProgramBias = 0;
  std::optional<Python> Interpreter;
  const Abi *Target;
  const unwind::Machine *Machine;
  /// Where each copy of libfpchain publishes its state, by the region's start.
  std::map<uint64_t, Word> Published;
  /// Made at the first walk, for its caches are large.
  std::unique_ptr<Modules> Lookup;
};

} // namespace fpchain::process

#endif
