// Memory protection keys, by which Linux also makes memory execute-only.
#ifndef FPCHAIN_ARCH_X86_KEYS_H
#define FPCHAIN_ARCH_X86_KEYS_H

#include <cpuid.h>
#include <stdint.h>

namespace fpchain::unwind::x86 {

static inline bool hasKeys() {
  // CPUID is slow in a virtual machine.
  enum Answer : uint8_t { Unknown, No, Yes };
  static uint8_t Known;
  if (__atomic_load_n(&Known, __ATOMIC_RELAXED) == Unknown) {
    unsigned A, B, C, D;
    bool Has = __get_cpuid_count(7, 0, &A, &B, &C, &D) && (C & bit_OSPKE);
    __atomic_store_n(&Known, Has ? Yes : No, __ATOMIC_RELAXED);
  }
  return __atomic_load_n(&Known, __ATOMIC_RELAXED) == Yes;
}

/// The result of \p Test while this thread may read under every key, or false
/// if there are no keys. It may write no more than before.
template <class Function> bool withAllKeys(Function Test) {
  if (!hasKeys())
    return false;
  auto Set = [](uint32_t Rights) {
    asm volatile("wrpkru" : : "a"(Rights), "c"(0), "d"(0) : "memory");
  };
  uint32_t Saved;
  asm volatile("rdpkru" : "=a"(Saved) : "c"(0) : "edx");
  // Each key has a bit that denies access, and then one that denies writes.
  uint32_t NoAccess = Saved & 0x55555555;
  Set((Saved ^ NoAccess) | NoAccess << 1);
  bool Result = Test();
  Set(Saved);
  return Result;
}

} // namespace fpchain::unwind::x86

#endif
