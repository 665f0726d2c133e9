// Code that no table describes: generated code, and functions in which the
// scanner finds no return.
#ifndef FPCHAIN_UNWIND_GUESS_H
#define FPCHAIN_UNWIND_GUESS_H

#include "unwind/Describe.h"

namespace fpchain::unwind {

/// The last resort for code in a module.
Rule guessInModule(const Machine &M, const Module &Mod, Site S,
                   FrameRules &Rules);

Rule describeRegistered(const Machine &M, Reader &Space, Site S,
                        FrameRules &Rules);

/// A pc that is neither in a module's code nor registered.
Rule describeStray(const Machine &M, AddressSpace &Space, Site S,
                   FrameRules &Rules);

/// From the frame register to the caller's sp, or 0 if no scan can tell.
int32_t findFrameEnd(const Machine &M, Reader &Space, Site S);

/// The frame of a function that has just been called.
Rule guessEntry(const Machine &M);

/// Confirms what a Guessed rule has found.
bool isReturnAddress(const Machine &M, AddressSpace &Space, Word Pc);

inline bool isGo(const formats::Elf &Image) {
  constexpr uint32_t GoBuildId = 4;
  return !Image.note("Go", GoBuildId).empty();
}

} // namespace fpchain::unwind

#endif
