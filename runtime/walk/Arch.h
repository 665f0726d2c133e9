// The walker's view of the target. A new one adds a header of constants and a
// source file that knows its instructions, in a folder of its own.
//
// Registers are numbered as in DWARF, and the pc has a column of its own.
#ifndef FPCHAIN_WALK_ARCH_H
#define FPCHAIN_WALK_ARCH_H

#if defined(__x86_64__)
#include "walk/x86/X86_64.h"
#elif defined(__i386__)
#include "walk/x86/I386.h"
#elif defined(__aarch64__)
#include "walk/aarch64/AArch64.h"
#elif defined(__arm__)
#include "walk/arm/Arm.h"
#else
#error "the walker does not know this target"
#endif

namespace fpchain::walk {

class Scanner;
struct Landmark;

namespace arch {

constexpr bool HasLinkRegister = ReturnColumn != Pc;

/// The bytes of a frame record, from the frame register.
constexpr int RecordBegin = PreviousFpOffset;
constexpr int RecordEnd = ReturnAddressOffset + WordBytes;

/// Whether bytes between two functions are sure to hold no call.
bool isPadding(Span Gap);

/// Tells the scanner what the instruction at its pc does.
void decode(Scanner &S);

/// Only ARM has these: C has no tables there, and glibc is no exception.
/// The first guesses where the function that holds \p Pc starts, or gives 0.
Word findPrologue(Span Code, Word Pc);
bool followsCall(Span Code, Word Pc);

/// Ends with an entry that has no pattern.
extern const Landmark Landmarks[];

} // namespace arch
} // namespace fpchain::walk

#endif
