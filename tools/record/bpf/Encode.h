// The unwinder's rules, in the form that the kernel's walker takes.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_ENCODE_H
#define FPCHAIN_TOOLS_RECORD_BPF_ENCODE_H

#include "record/bpf/Target.h"

#include <optional>

namespace fpchain::record::bpf {

/// A rule of the kind BpfComplex is an index in this.
using ComplexRules = std::vector<BpfComplexRule>;

/// Takes what unwind::describe or a row gives for the code at \p Pc. The
/// result is BpfUndescribed if the walker could not follow it.
BpfRule encode(unwind::Rule Simple, const formats::FrameRules &Rules, Word Pc,
               ComplexRules &Complex);

/// As in a PLT, where one row's expression covers every entry.
bool variesWithPc(const formats::FrameRules &Rules);

} // namespace fpchain::record::bpf

#endif
