// A Python frame's function, file and line, from the bytes that Python has for
// them, and the record that carries them in a profile.
#ifndef FPCHAIN_PYTHON_SOURCE_H
#define FPCHAIN_PYTHON_SOURCE_H

#include "formats/PerfEncoder.h"
#include "python/Interpreter.h"

namespace fpchain::python {

/// In UTF-8. Two of them fit in the name of a mapping.
using String = base::Text<2000>;

/// \p Width is the number of bytes in each character of a str.
void decodeString(Bytes Characters, unsigned Width, String &To);

/// The line of an instruction, by a code object's co_linetable. It is 0 if the
/// table ends first.
uint32_t findLine(Bytes Table, uint32_t FirstLine, uint32_t Instruction);

/// The mapping that names the frame at \p Address, as PerfData.h describes it.
/// Its name is built in \p Storage.
perfdata::Mapping describeFrame(uint64_t Address, const char *Function,
                                const char *File, uint32_t Line,
                                base::Path &Storage);

} // namespace fpchain::python

#endif
