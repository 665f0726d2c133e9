// Finds the frame of code that has no usable table, by following its
// instructions to a return: PLT stubs, start files, musl, C on 32-bit ARM, and
// any ARM prologue or epilogue, which EHABI does not describe.
//
// Every path to a return unwinds the same frame, so branches are taken at will.
// Most instructions can be ignored, because a function that writes a
// callee-saved register reloads it later. Machine::Decode reports the rest.
#ifndef FPCHAIN_UNWIND_SCANNER_H
#define FPCHAIN_UNWIND_SCANNER_H

#include "formats/SymbolicFrame.h"
#include "unwind/Describe.h"

namespace fpchain::unwind {

enum class Scan : uint8_t { Found, Outermost, Failed };

/// How many ways through the branches to try, and how far to follow each.
struct Effort {
  unsigned Paths = 48, Instructions = 600;
};

class Scanner {
public:
  /// \p Exits is as Module::Exits, or null.
  Scanner(const Machine &M, Bytes Code, FrameRules &Rules,
          const Word *Exits = nullptr)
      : M(M), Code(Code), Frame(Rules), Exits(Exits) {}

  Scan run(Word Start, bool Exact, Effort Limit);

  /// Finds the frame that the function at \p Entry has at its first call.
  bool runPrologue(Word Entry);

  /// Finds the frame at \p Start, if the next few instructions link a record.
  bool runToLink(Word Start);

  /// Begins a path. Each number takes the branches in its own way.
  void startPath(Word Start, unsigned Path);
  /// Goes on past the path's next call. Fails at its end, or where sp is lost.
  bool runToCall();
  /// Whether sp is no longer a known distance from the first sp or fp.
  bool hasLostSp();

  // The rest is for Machine::Decode.

  const Machine &M;
  const Bytes Code;
  SymbolicFrame Frame;
  /// The next instruction, with its mode bits.
  Word Pc = 0;
  /// The decoder's own, and zero at the start of a path.
  uint32_t ItState = 0, Assumption = 0;

  /// Whether to take a conditional branch.
  bool choose();
  void move(unsigned To, unsigned From, uint32_t Offset = 0);
  void clobber(unsigned Column) { Frame[Column] = SymbolicFrame::Unknown; }
  void push(Location Value);
  Location pop();
  /// \p Target is 0 for an indirect call.
  void call(Word Target);
  void returnTo(Location Address);
  /// A jump to another function, which will return for this one.
  void tailCall();
  /// A jump through a register: a return, a tail call or a switch.
  void jumpTo(Location Address);
  void abandon() { State = Abandoned; }

private:
  void noteCall();
  bool isSavedOnStack(Location Value);

  const Word *Exits;
  enum { Running, Abandoned, Returned, Exited } State = Running;
  uint32_t Choices = 0;
  bool Branched = false;
  /// The highest sp at any call on this path.
  Location CallSp = SymbolicFrame::Unknown;
  /// Instructions since a call, and whether its result is the next argument.
  unsigned SinceCall = 0;
  bool PassesResult = false;
};

/// Scanner::run, in a stack frame of its own.
Scan scan(const Machine &M, Bytes Code, Site S, FrameRules &Rules,
          const Word *Exits, Effort Limit = {});

} // namespace fpchain::unwind

#endif
