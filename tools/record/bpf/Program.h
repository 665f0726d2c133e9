// The walker, loaded into the kernel, and its maps.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_PROGRAM_H
#define FPCHAIN_TOOLS_RECORD_BPF_PROGRAM_H

#include "record/bpf/Target.h"

#include <map>
#include <memory>

struct bpf_object;

namespace fpchain::record::bpf {

/// A value that holds from its key up to the next one.
struct Entry {
  uint64_t Key, Value;
};

struct Tree {
  /// 0 if there was no room.
  uint32_t Root = 0;
  std::vector<uint32_t> Pages;
};

class Program {
public:
  /// Throws a Failure.
  Program(bool WithSwitches, bool IsTimed);

  /// Negative if it was not loaded.
  int descriptor(BpfTrigger Trigger) const;
  unsigned verifiedInstructions(BpfTrigger Trigger) const;
  uint64_t losses(BpfTrigger Trigger) const;

  /// Takes a PERF_COUNT_SW_BPF_OUTPUT event.
  void sendTo(int Cpu, const Descriptor &Event);

  /// The keys rise, and the first is 0.
  Tree store(const std::vector<Entry> &Entries);
  void erase(const Tree &Old);
  /// Returns a rule of the kind BpfComplex, or BpfUnknown if there is no room.
  BpfRule store(const BpfComplexRule &Rule);
  void store(BpfLearntKey Key, BpfRule Rule);
  void store(pid_t Pid, const BpfProcess &Process);

  /// How many things have found no room in a map.
  uint64_t Refused = 0;
  /// How many rules it has been given because a walk lacked them.
  uint64_t Lessons = 0;

private:
  int map(const char *Name) const;
  bool update(const char *Map, const void *Key, const void *Value);

  std::unique_ptr<bpf_object, void (*)(bpf_object *)> Object;
  uint32_t NextPage = BpfFirstPage;
  std::vector<uint32_t> FreePages;
  std::map<std::string, uint32_t> ComplexIds;
};

} // namespace fpchain::record::bpf

#endif
