// What x86-64 and i386 share. unwind/Machine.h says what each name means.
#ifndef FPCHAIN_ARCH_X86_DECODE_H
#define FPCHAIN_ARCH_X86_DECODE_H

#include "unwind/Landmark.h"

namespace fpchain::unwind::x86 {

void decode(Scanner &S);
bool isPadding(Bytes Gap);
bool followsCall(Bytes Code, Word Pc);

} // namespace fpchain::unwind::x86

#endif
