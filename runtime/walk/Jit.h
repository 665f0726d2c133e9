// The set of addresses that fpchain_register_code has declared.
#ifndef FPCHAIN_WALK_JIT_H
#define FPCHAIN_WALK_JIT_H

#include "walk/Bytes.h"

namespace fpchain::walk {

/// The set is a bit for each byte, in a radix tree whose nodes are never freed.
/// A look-up takes three loads however many functions there are, and neither
/// readers nor writers need a lock that a signal or a fork could strand.
struct JitSet {
  static constexpr unsigned LeafBits = 24, NodeBits = 12;
  static constexpr uint64_t Limit = uint64_t(1) << (LeafBits + 2 * NodeBits);

  struct Leaf {
    uint32_t Bits[(1 << LeafBits) / 32];
  };
  template <class Child> struct Node {
    Child *Children[1 << NodeBits];
  };

  static unsigned upperIndex(uint64_t Address) {
    return Address >> (LeafBits + NodeBits);
  }
  static unsigned lowerIndex(Word Address) {
    return (Address >> LeafBits) % (1 << NodeBits);
  }
  static unsigned wordIndex(Word Address) {
    return Address % (1 << LeafBits) / 32;
  }

  /// The word that holds the bit of \p Address, or null.
  uint32_t *find(Word Address) const {
    auto *Upper = __atomic_load_n(&Root, __ATOMIC_ACQUIRE);
    if (!Upper || uint64_t(Address) >> (LeafBits + 2 * NodeBits))
      return nullptr;
    auto *Lower = __atomic_load_n(&Upper->Children[upperIndex(Address)],
                                  __ATOMIC_ACQUIRE);
    Leaf *L = Lower ? __atomic_load_n(&Lower->Children[lowerIndex(Address)],
                                      __ATOMIC_ACQUIRE)
                    : nullptr;
    return L ? &L->Bits[wordIndex(Address)] : nullptr;
  }

  Node<Node<Leaf>> *Root;
};

[[gnu::visibility("hidden")]] inline JitSet JitCode;

inline bool isJitCode(Word Address) {
  const uint32_t *Bits = JitCode.find(Address);
  return Bits && bit(__atomic_load_n(Bits, __ATOMIC_RELAXED), Address % 32);
}

/// Returns 0 or an errno value.
int appendToPerfMap(Span Code, const char *Name);

} // namespace fpchain::walk

#endif
