// Registers generated code with the walker.
#include "base/System.h"
#include "fpchain/walk.h"
#include "walk/PerfMap.h"
#include "walk/Process.h"

#include <string.h>

using namespace fpchain;
using namespace fpchain::walk;

namespace {

/// The node that a slot points at, made if need be, or null.
Word *ensure(Word &Slot, size_t NodeBytes) {
  Word Node = __atomic_load_n(&Slot, __ATOMIC_ACQUIRE);
  if (Word Fresh = Node ? 0 : addressOf(base::mapMemory(NodeBytes))) {
    if (__atomic_compare_exchange_n(&Slot, &Node, Fresh, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      Node = Fresh;
    else
      base::sys(SYS_munmap, Fresh, NodeBytes);
  }
  return reinterpret_cast<Word *>(Node);
}

bool ensureLeaves(Span Code) {
  constexpr uint64_t Covered = 1 << Registry::LeafBits;
  constexpr size_t NodeBytes = sizeof(Word) << Registry::NodeBits;
  for (uint64_t At = Code.Begin & -Covered; At < Code.End; At += Covered) {
    Word *Upper = ensure(fpchain_published.RegistryRoot, NodeBytes);
    Word *Lower =
        Upper ? ensure(Upper[Registry::upperIndex(At)], NodeBytes) : nullptr;
    if (!Lower || !ensure(Lower[Registry::lowerIndex(At)], Covered / 8))
      return false;
  }
  return true;
}

/// Calls \p Visit with each word of the set, or null, and the bits of \p Code
/// in it, until it returns false.
template <class Visitor> bool allWords(Span Code, Visitor Visit) {
  for (Word At = Code.Begin; At < Code.End;) {
    Word Count = Code.End - At < 32 - At % 32 ? Code.End - At : 32 - At % 32;
    if (!Visit(findRegistryWord(At), ~0U >> (32 - Count) << At % 32))
      return false;
    At += Count;
  }
  return true;
}

bool isValid(Span Code) {
  constexpr Word MaxBytes = Word(1) << 31;
  return Code.Begin && !Code.empty() && Code.size() <= MaxBytes &&
         uint64_t(Code.End - 1) / Registry::Limit == 0;
}

int registerCode(Span Code, const char *Name) {
  if (!isValid(Code) || (Name && (!*Name || strchr(Name, '\n'))))
    return EINVAL;
  if (!ensureLeaves(Code))
    return ENOMEM;
  if (!allWords(Code, [](const uint32_t *Bits, uint32_t Mask) {
        return !(__atomic_load_n(Bits, __ATOMIC_RELAXED) & Mask);
      }))
    return EEXIST;
  if (int Error = Name ? appendToPerfMap(Code, Name) : 0)
    return Error;
  allWords(Code, [](uint32_t *Bits, uint32_t Mask) {
    __atomic_fetch_or(Bits, Mask, __ATOMIC_RELEASE);
    return true;
  });
  return 0;
}

} // namespace

int fpchain_register_code(const void *Start, size_t Size, const char *Name) {
  int Saved = errno;
  int Error = registerCode({addressOf(Start), addressOf(Start) + Size}, Name);
  errno = Saved;
  return Error;
}

int fpchain_unregister_code(const void *Start, size_t Size) {
  Span Code{addressOf(Start), addressOf(Start) + Size};
  if (!isValid(Code))
    return EINVAL;
  if (!allWords(Code, [](const uint32_t *Bits, uint32_t Mask) {
        return Bits && (__atomic_load_n(Bits, __ATOMIC_RELAXED) & Mask) == Mask;
      }))
    return ENOENT;
  allWords(Code, [](uint32_t *Bits, uint32_t Mask) {
    __atomic_fetch_and(Bits, ~Mask, __ATOMIC_RELEASE);
    return true;
  });
  return 0;
}
