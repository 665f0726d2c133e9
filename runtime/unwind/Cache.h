// What walks remember about code, shared by all threads with no lock.
//
// An entry checks itself, so one that is torn or overwritten is only a miss.
// Keys include the salt of the code's module, so a library that takes the place
// of another finds none of its entries, and dlclose needs no hook.
#ifndef FPCHAIN_UNWIND_CACHE_H
#define FPCHAIN_UNWIND_CACHE_H

#include "unwind/Rule.h"

namespace fpchain::unwind {

class alignas(8) SharedWord {
public:
  uint64_t get() const { return __atomic_load_n(&Value, __ATOMIC_RELAXED); }
  void set(uint64_t New) { __atomic_store_n(&Value, New, __ATOMIC_RELAXED); }

private:
  alignas(8) uint64_t Value;
};

/// Rules by pc, two to a bucket. The same address has one rule as a return
/// address and another as an exact pc.
class RuleCache {
public:
  Rule find(Word Pc, bool Exact, uint32_t Salt) const {
    uint64_t Key = key(Pc, Exact, Salt);
    Rule Found(Rule::Missing);
    for (const Entry &E : Buckets[index(Pc)]) {
      Found.Bits = E.Bits.get();
      if (__builtin_expect((E.Seal.get() ^ Found.Bits * Odd) == Key, 1))
        return Found;
    }
    return Rule::Missing;
  }

  void insert(Word Pc, bool Exact, uint32_t Salt, Rule R) {
    auto &[Newer, Older] = Buckets[index(Pc)];
    Older.Bits.set(Newer.Bits.get());
    Older.Seal.set(Newer.Seal.get());
    Newer.Bits.set(R.Bits);
    Newer.Seal.set(key(Pc, Exact, Salt) ^ R.Bits * Odd);
  }

private:
  static constexpr unsigned IndexBits = 13;
  static constexpr uint64_t Odd = 0x9e3779b97f4a7c15;

  struct Entry {
    SharedWord Bits, Seal;
  };

  static uint64_t key(Word Pc, bool Exact, uint32_t Salt) {
    return Pc ^ (uint64_t(Salt) * 2 + Exact) * 0xc2b2ae3d27d4eb4f;
  }
  static unsigned index(Word Pc) {
    return static_cast<uint32_t>(Pc) * 0x9e3779b1U >> (32 - IndexBits);
  }

  alignas(32) Entry Buckets[1 << IndexBits][2];
};

/// The return addresses at which the chain is known to hold, as one bit for
/// each 16 bytes of code. Neighbouring functions share an entry and 8 MiB of
/// code have no conflicts, which a table keyed by call site could not offer.
class ChainMap {
public:
  static constexpr unsigned CellShift = 4, BlockShift = CellShift + 5;

  bool holds(Word ReturnAddress, uint32_t Salt) const {
    uint64_t Entry = Blocks[index(ReturnAddress)].get();
    Word Cell = ReturnAddress >> CellShift;
    asm("" : "+r"(Cell)); // so that the tag is shifted out of it, with no copy
    if (!__builtin_expect(bit(Entry, Cell % 32), 1))
      return false;
    asm("" : "+r"(Cell));
    return Entry >> 32 == tag(Cell, Salt);
  }

  void insert(Word Block, uint32_t Salt, uint32_t Cells) {
    if (uint64_t Tag = tag(Block >> CellShift, Salt); Tag <= UINT32_MAX)
      Blocks[index(Block)].set(Tag << 32 | Cells);
  }

private:
  static constexpr unsigned IndexBits = 14;

  static unsigned index(Word Pc) {
    return (Pc >> BlockShift) % (1 << IndexBits);
  }
  static uint64_t tag(Word Cell, uint32_t Salt) {
    return (Cell >> (BlockShift - CellShift + IndexBits)) ^ Salt;
  }

  SharedWord Blocks[1 << IndexBits];
};

/// Those of one address space and one Machine. All zeros are empty caches.
struct Caches {
  RuleCache Rules;
  ChainMap Chain;

  /// For an owner that gives its modules no salt, when code goes away.
  void clear() { __builtin_memset(static_cast<void *>(this), 0, sizeof *this); }
};
static_assert(sizeof(Caches) == 384 << 10);

} // namespace fpchain::unwind

#endif
