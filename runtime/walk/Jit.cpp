// Registers generated code with the walker.
#include "walk/Jit.h"
#include "fpchain/walk.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

using namespace fpchain::walk;

namespace {

template <class T> T *ensure(T *&Slot) {
  T *Existing = __atomic_load_n(&Slot, __ATOMIC_ACQUIRE);
  if (Existing)
    return Existing;
  void *Pages = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Pages == MAP_FAILED)
    return nullptr;
  // A leaf is mostly untouched, and as large as a huge page.
  madvise(Pages, sizeof(T), MADV_NOHUGEPAGE);
  T *Fresh = static_cast<T *>(Pages);
  if (__atomic_compare_exchange_n(&Slot, &Existing, Fresh, false,
                                  __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    return Fresh;
  munmap(Pages, sizeof(T));
  return Existing;
}

bool ensureLeaves(Span Code) {
  constexpr uint64_t LeafBytes = 1 << JitSet::LeafBits;
  for (uint64_t At = Code.Begin & -LeafBytes; At < Code.End; At += LeafBytes) {
    auto *Upper = ensure(JitCode.Root);
    auto *Lower =
        Upper ? ensure(Upper->Children[JitSet::upperIndex(At)]) : nullptr;
    if (!Lower || !ensure(Lower->Children[JitSet::lowerIndex(At)]))
      return false;
  }
  return true;
}

/// Calls \p Visit with each word of the set, or null, and the bits of \p Code
/// in it, until it returns false.
template <class Visitor> bool allWords(Span Code, Visitor Visit) {
  for (Word At = Code.Begin; At < Code.End;) {
    Word Count = Code.End - At < 32 - At % 32 ? Code.End - At : 32 - At % 32;
    if (!Visit(JitCode.find(At), ~0U >> (32 - Count) << At % 32))
      return false;
    At += Count;
  }
  return true;
}

bool isValid(Span Code) {
  constexpr Word MaxBytes = Word(1) << 31;
  return Code.Begin && !Code.empty() && Code.size() <= MaxBytes &&
         uint64_t(Code.End - 1) / JitSet::Limit == 0;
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
