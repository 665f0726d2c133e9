// What a process tells a walker beyond its stacks and its files: its registered
// code, and each thread's fibers and interpreted frames. A walker outside reads
// these structures too, so they consist of the target's words.
#ifndef FPCHAIN_UNWIND_PUBLISHED_H
#define FPCHAIN_UNWIND_PUBLISHED_H

#include "formats/Elf.h"
#include "unwind/Memory.h"

/// The index of a field in one of the structures here, or in fpchain_frame.
#define FPCHAIN_WORD_OF(Type, Field) (offsetof(Type, Field) / sizeof(Word))

/// Each module that holds the runtime has a note of this name and of type 1.
/// Its descriptor is the distance from itself to a Published, as an int32_t.
#define FPCHAIN_PUBLISHED_NOTE "fpchain-walk"

namespace fpchain::unwind {

struct Published {
  static constexpr uint64_t ItsMark = 0x6b1e'94d0'37ac'f285;

  /// The root of the Registry, or 0.
  Word RegistryRoot = 0;
  /// From a thread's thread pointer to its ThreadLinks.
  Word LinksOffset = 0;
  /// patchelf moves the note and keeps its distance. This still finds us.
  uint64_t Mark = ItsMark;
};

/// The innermost Fiber that a thread has entered, and the innermost
/// fpchain_frame on its own stack. Either may be 0.
struct ThreadLinks {
  Word Fiber = 0, Frames = 0;
};

/// The contents of a struct fpchain_fiber.
struct [[gnu::may_alias]] Fiber {
  /// The frame of fpchain_enter_fiber. It is gone, so its record is kept here.
  struct Link {
    Word Pc, Fp;
    Word CallerPc, CallerFp;
  };

  Span Stack;
  Link Resumer;
  Word Outer, Frames;
};

/// Registered code is a bit for each byte, in a radix tree of three levels
/// whose nodes are never freed. A look-up takes three loads however many
/// functions there are, and needs no lock that a signal or a fork could strand.
struct Registry {
  static constexpr unsigned LeafBits = 24, NodeBits = 12;
  static constexpr uint64_t Limit = uint64_t(1) << (LeafBits + 2 * NodeBits);

  static Word upperIndex(uint64_t Pc) { return Pc >> (LeafBits + NodeBits); }
  static Word lowerIndex(Word Pc) { return (Pc >> LeafBits) % (1 << NodeBits); }

  /// The address of the uint32_t that holds the bit of \p Pc, or 0. \p Child
  /// reads a node's word at an index.
  template <class ChildReader>
  static Word find(Word Root, Word Pc, ChildReader Child) {
    Word Lower =
        Root && uint64_t(Pc) / Limit == 0 ? Child(Root, upperIndex(Pc)) : 0;
    Word Leaf = Lower ? Child(Lower, lowerIndex(Pc)) : 0;
    return Leaf ? Leaf + Pc % (1 << LeafBits) / 32 * sizeof(uint32_t) : 0;
  }
};

// For a walker outside. These are not in the runtime.

/// The address of a module's Published, or 0 if it holds no runtime.
Word findPublished(const Elf &Image);
bool isRegistered(const Machine &M, Reader &Process, Word PublishedAt, Word Pc);
ThreadLinks readThreadLinks(const Machine &M, Reader &Process, Word PublishedAt,
                            Word ThreadPointer);

} // namespace fpchain::unwind

#endif
