// Puts a thread's Python frames among its native ones. It takes no lock and
// trusts nothing that it reads: the thread may have been interrupted while it
// linked or freed a frame. The bpf engine does the same in the kernel.
#ifndef FPCHAIN_PYTHON_FRAMES_H
#define FPCHAIN_PYTHON_FRAMES_H

#include "python/Source.h"
#include "unwind/Trace.h"

namespace fpchain::python {

/// A place in Python code.
struct Site {
  Word Code;
  uint32_t Instruction;
  /// A hash of both. A code object that takes the address of a freed one gets
  /// other keys.
  uint64_t Key;
};

struct [[gnu::visibility("hidden")]] Source {
  String Function, File;
  uint32_t Line;
};

/// For one walk of a thread that does not run meanwhile.
class Frames {
public:
  /// Returns the pc that is to stand for a site, or 0 to leave it out.
  using Namer = Word (*)(void *Context, Frames &, const Site &);

  Frames(const Interpreter &Python, unwind::Reader &Process, Namer Name,
         void *Context);

  /// Copies a native walk, which has its Kinds and Sps, and adds each segment
  /// as the caller of the frame that runs it.
  ///
  /// With a \p ThreadPointer, the frames beyond a walk that ended early follow
  /// its last one. \p Hint keeps the thread's state for its next walk.
  fpchain_walk_result splice(const unwind::Trace &Native,
                             fpchain_walk_result Walked, Word ThreadPointer,
                             Word &Hint, const unwind::Trace &Out);

  bool readSource(const Site &S, Source &To);

private:
  struct Segment {
    /// Its frames are those from First up to Stop. Anchor is 0 after the last.
    Word First, Stop, Anchor;
    /// What a thread state's top would be without this segment.
    Word Rest;
  };
  struct CodeFacts {
    Word Address;
    /// 0 if it is no code object.
    uint64_t Key;
    uint32_t FirstTraceable;
  };

  void findStates(Word ThreadPointer, Word &Hint);
  bool adopt(Word State, Word ThreadPointer);
  bool isHeld(Word Anchor) const;
  bool holds(size_t Index, Word Anchor) const;
  void readSegment(Word Top, Segment &S);
  Word findEntryFrame(Word First, Word Stop);
  void emitSegment(Segment &S);
  void emit(Word Pc, uint8_t Kind);

  const CodeFacts &factsOf(Word Code);
  uint64_t identify(Word Code);
  Bytes readString(Word Object, unsigned &Width);
  Bytes readLineTable(Word Code, Word MaxBytes);
  Bytes readBytes(Word Address, Word Size);

  const Interpreter &Python;
  const PythonLayout &L;
  /// A window for each kind of object, since each kind lies close together.
  unwind::Memory Stack, Links, Codes, Heap;
  Namer Name;
  void *Context;

  const unwind::Trace *From = nullptr, *To = nullptr;
  size_t NativeCount = 0, Count = 0;
  bool IsFull = false;
  /// The next segment in each interpreter that the thread has entered.
  Segment Next[4];
  unsigned States = 0;
  CodeFacts Known[64];
};

} // namespace fpchain::python

#endif
