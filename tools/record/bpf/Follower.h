// One process, as the walker in the kernel knows it.
//
// The kernel's copy of its regions lags behind by a moment after an mmap or an
// exec. Each stack says which version it was walked with, and is cut at the
// first frame whose region came later. So a stack may be broken then, but none
// is unwound by the rules of code that has gone.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_FOLLOWER_H
#define FPCHAIN_TOOLS_RECORD_BPF_FOLLOWER_H

#include "record/Tasks.h"
#include "record/bpf/Modules.h"

namespace fpchain::record::bpf {

class Follower {
public:
  /// For the child of a fork, \p Parent is not null.
  Follower(Process &P, Modules &Tables, const Follower *Parent);

  void mapped(const Region &R);
  bool isCurrent() const { return !IsChanged && Awaited.empty(); }
  /// Brings the kernel up to date. Returns a tree that it no longer uses.
  Tree update(Program &Kernel, uint32_t &LastVersion, bool Waits);
  /// When the process has gone or changed its program.
  Tree release() { return std::exchange(Regions, {}); }

  void addCode(const BpfCode &Code);
  /// Nothing if a Python frame's name is lost.
  std::optional<Stack> read(const BpfStack &Walked);

  /// The stacks that were cut for want of a table, at the time.
  uint64_t Early = 0;

private:
  struct Placed {
    Module *Table;
    /// The first version that has it.
    uint32_t Since;
  };
  struct Code {
    std::string Function, File, LineTable;
    uint32_t FirstLine;
    Word Unread;
  };

  std::vector<Entry> listRegions(uint32_t NewVersion, bool Waits);
  void check(Stack &S, const BpfStack &Walked, bool IsOld);
  Word pythonPc(uint64_t Place);

  Process &P;
  Modules &Tables;
  uint32_t Version = 0, Serial = 0;
  bool IsChanged = true;
  std::set<Module *> Awaited;
  Tree Regions;
  /// The regions that have files and are in the kernel, by their starts.
  std::map<uint64_t, Placed> Places;
  std::unordered_map<uint64_t, Code> Codes;
  std::unordered_map<uint64_t, Word> PythonPcs;
};

} // namespace fpchain::record::bpf

#endif
