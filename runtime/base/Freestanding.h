// What signal-safe code may not take from libc or libgcc.
#ifndef FPCHAIN_RUNTIME_BASE_FREESTANDING_H
#define FPCHAIN_RUNTIME_BASE_FREESTANDING_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

namespace fpchain::base {

/// On 32-bit targets the operator would call libgcc, which breaks the chain.
inline uint64_t divide(uint64_t Dividend, uint64_t Divisor) {
  if constexpr (sizeof(long) == 8)
    return Dividend / Divisor;
  uint64_t Quotient = 0, Bit = 1;
  for (; Divisor <= Dividend / 2; Bit *= 2)
    Divisor *= 2;
  for (; Bit; Bit /= 2, Divisor /= 2)
    if (Dividend >= Divisor) {
      Dividend -= Divisor;
      Quotient += Bit;
    }
  return Quotient;
}

inline void copyBytes(void *To, const void *From, size_t Bytes) {
  for (size_t I = 0; I != Bytes; ++I)
    static_cast<char *>(To)[I] = static_cast<const char *>(From)[I];
}

inline void zeroBytes(void *To, size_t Bytes) {
  for (size_t I = 0; I != Bytes; ++I)
    static_cast<char *>(To)[I] = 0;
}

inline bool sameBytes(const void *A, const void *B, size_t Bytes) {
  for (size_t I = 0; I != Bytes; ++I)
    if (static_cast<const char *>(A)[I] != static_cast<const char *>(B)[I])
      return false;
  return true;
}

inline uint64_t mix(uint64_t Hash, uint64_t Word) {
  Hash = (Hash ^ Word) * 0x9e3779b97f4a7c15;
  return Hash ^ Hash >> 32;
}

inline uint64_t mixText(uint64_t Hash, const char *Text) {
  while (*Text)
    Hash = mix(Hash, uint8_t(*Text++));
  return Hash;
}

} // namespace fpchain::base

#pragma GCC visibility pop

#endif
