// libstdc++'s records of an exception. The Itanium C++ ABI (2.2) gives most of
// the layout, and libstdc++ has kept its additions since GCC 4.4.
//
// Each field that libstdc++ or libgcc reads holds what they would have put
// there, so either side can take over an exception from the other at any frame.
#ifndef FPCHAIN_THROW_EXCEPTION_H
#define FPCHAIN_THROW_EXCEPTION_H

#include "formats/Bytes.h"

#include <typeinfo>

#pragma GCC visibility push(hidden)

namespace fpchain::throwing {

using namespace formats;

using Destructor = void (*)(void *);

/// struct _Unwind_Exception.
struct alignas(16) UnwindHeader {
  static constexpr uint64_t Primary = 0x474e5543432b2b00; // "GNUCC++\0"
  static constexpr uint64_t Dependent = Primary + 1;
  /// The reason that _Unwind_DeleteException gives to Cleanup.
  static constexpr int Caught = 1;

  uint64_t Class;
  void (*Cleanup)(int Reason, UnwindHeader *);
  /// libgcc's private_1, which is 0 unless the unwind is forced.
  Word StopFunction;
  /// libgcc's private_2: the sp of the frame that the search chose.
  Word HandlerSp;

  bool isNative() const { return Class == Primary || Class == Dependent; }
};

/// What a handler is matched against.
struct Thrown {
  const std::type_info *Type;
  void *Object;
};

/// __cxa_exception, or the __cxa_dependent_exception with which
/// std::rethrow_exception throws an object that has a header already.
struct Header {
  union {
    const std::type_info *Type;
    void *PrimaryObject;
  };
  Destructor Destroy;
  void (*OnUnexpected)();
  void (*OnTerminate)();
  Header *NextCaught;
  /// Negated while the exception is being rethrown.
  int Handlers;

  /// What the search found.
  int Selector;
  Word Action, Lsda, LandingPad;
  void *Adjusted;

  UnwindHeader Unwind;

  static Header &of(UnwindHeader *U) {
    return reinterpret_cast<Header *>(U + 1)[-1];
  }

  /// libstdc++ sets Action at each search and never reads it. So it can carry
  /// our search's IdentityCheck, marked by a bit that no address has.
  void setSalt(uint32_t Salt) { Action = Word(1) << 63 | Salt; }
  uint32_t salt() const { return Action >> 63 ? uint32_t(Action) : 0; }

  Thrown thrown() {
    void *Object =
        Unwind.Class == UnwindHeader::Primary ? this + 1 : PrimaryObject;
    return {static_cast<Header *>(Object)[-1].Type, Object};
  }
};

/// __cxa_refcounted_exception, which the thrown object follows.
struct Block {
  int References;
  /// Padding to libstdc++, which clears it. See Blocks.h.
  uint32_t Mark;
  Header Head;

  static Block &of(void *Object) { return static_cast<Block *>(Object)[-1]; }
};
static_assert(sizeof(Header) == 112 && sizeof(Block) == 128);

/// __cxa_eh_globals.
struct ThreadState {
  Header *Caught;
  unsigned Uncaught;
};

} // namespace fpchain::throwing

#pragma GCC visibility pop

#endif
