// What the engine needs to know of an architecture beyond unwind::Machine. It
// walks only programs of the host's.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_TARGET_H
#define FPCHAIN_TOOLS_RECORD_BPF_TARGET_H

#include "process/Abi.h"
#include "record/bpf/arch/AArch64.h"
#include "record/bpf/arch/X86.h"

namespace fpchain::record::bpf {

using namespace process;

struct Target {
  const unwind::Machine &M;
  bool IsAArch64;
  /// The callee-saved register from which some frames are found.
  uint8_t Base;
  unsigned InstructionAlignment;
  /// Takes a pointer's signature off.
  uint64_t AddressMask;
  BpfEdge (*EdgeOf)(__u32 Before, __u32 Here);
};

inline const Target &hostTarget() {
  constexpr uint8_t Rbx = 3, X19 = 19;
  static const unwind::Machine &M = *unwind::machineFor(hostAbi().Layout);
  static const Target Host =
      M.Layout == FPCHAIN_LAYOUT_AARCH64
          ? Target{M, true, X19, 4, (1ULL << 48) - 1, bpfEdgeOfAArch64}
          : Target{M, false, Rbx, 1, ~0ULL, bpfEdgeOfX86};
  return Host;
}

} // namespace fpchain::record::bpf

#endif
