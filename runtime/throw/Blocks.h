// Memory for small exceptions. glibc's malloc and free overwrite the frame
// register, so a block is kept from one catch for the next throw.
//
// The blocks come from libstdc++ all the same: it frees any that an
// exception_ptr has kept, and its malloc need not be this module's. They wait
// in a table rather than in thread-local storage, which would need a destructor
// for each thread and, in a library, some of the little static TLS that dlopen
// has to give.
#ifndef FPCHAIN_THROW_BLOCKS_H
#define FPCHAIN_THROW_BLOCKS_H

#include "base/Freestanding.h"
#include "throw/System.h"

#include <errno.h>

#pragma GCC visibility push(hidden)

namespace fpchain::throwing {

class Blocks {
public:
  static constexpr size_t MaxObjectBytes = 1024;

  static bool isReusable(const Block &B) {
    return B.Mark - Mark <= MaxObjectBytes;
  }

  /// A cleared header with room for the object after it.
  Block *take(size_t ObjectBytes) {
    Block *B = __atomic_exchange_n(mine(), nullptr, __ATOMIC_ACQUIRE);
    if (!B || B->Mark - Mark < ObjectBytes)
      return replace(B, ObjectBytes);
    uint32_t Kept = B->Mark;
    __builtin_memset_inline(B, 0, sizeof(Block));
    B->Mark = Kept;
    return B;
  }

  void give(Block *B) {
    discard(isReusable(*B) ? __atomic_exchange_n(mine(), B, __ATOMIC_ACQ_REL)
                           : B);
  }

  void freeAll() {
    for (Place &P : Places)
      if (__atomic_load_n(&P.Spare, __ATOMIC_RELAXED))
        discard(__atomic_exchange_n(&P.Spare, nullptr, __ATOMIC_ACQUIRE));
  }

private:
  static void discard(Block *B) {
    if (B)
      freeException(B + 1);
  }

  [[gnu::noinline]] static Block *replace(Block *Old, size_t ObjectBytes) {
    discard(Old);
    int Before = errno;
    errno = 0;
    Block &B = Block::of(callSystem<void *>(Function::Allocate, ObjectBytes));
    // If malloc has failed, the block is of libstdc++'s small reserve, and must
    // go back there.
    if (!errno) {
      B.Mark = Mark + ObjectBytes;
      errno = Before;
    }
    return &B;
  }

  /// A block's mark is this plus its room. Other copies of this code, of any
  /// version, may meet the block.
  static constexpr uint32_t Mark = 0xf9c40000;
  static constexpr unsigned IndexBits = 8;

  struct alignas(64) Place {
    Block *Spare;
  };

  /// Threads that share a place only call malloc more often.
  Block **mine() {
    Word Thread = addressOf(__builtin_thread_pointer());
    return &Places[base::mix(0, Thread / PageBytes) >> (64 - IndexBits)].Spare;
  }

  Place Places[1 << IndexBits];
};

} // namespace fpchain::throwing

#pragma GCC visibility pop

#endif
