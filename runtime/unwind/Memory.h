// Where the words of a stack come from: this process, another, a core file, a
// copy or a test's array.
//
// Reads inside a window are plain loads. A read outside it moves the window, or
// fails. A fault handler would be simpler, but signals belong to the program.
#ifndef FPCHAIN_UNWIND_MEMORY_H
#define FPCHAIN_UNWIND_MEMORY_H

#include "unwind/Machine.h"

namespace fpchain::unwind {

/// No method is pure and the destructor is not virtual, because the runtime
/// links no C++ library. Mark a derived class final.
class Reader {
public:
  /// Sets \p Window to bytes that include \p Wanted, the more the better, or
  /// returns false and leaves it. They must stay valid until the walk ends.
  virtual bool view(Span /*Wanted*/, Bytes & /*Window*/) { return false; }

protected:
  ~Reader() = default;
};

class Memory {
public:
  /// A copy of a stack, and nothing else.
  explicit Memory(Bytes Copy) : Window(Copy) {}
  Memory(Bytes Known, Reader *Source) : Window(Known), Source(Source) {}

  const Bytes &window() const { return Window; }

  /// Whether a read has failed beyond the end of a copy.
  bool exhausted() const { return Exhausted; }

  bool cover(Word Address, Word Size) {
    if (Window.contains(Address, Size))
      return true;
    if (Source)
      return Address + Size > Address &&
             Source->view({Address, Address + Size}, Window);
    Exhausted = Address >= Window.Begin;
    return false;
  }

  bool read(Word Address, int WordBytes, Word &Value) {
    if (!cover(Address, WordBytes))
      return false;
    Value = WordBytes == 8 ? Window.at<uint64_t>(Address)
                           : Window.at<uint32_t>(Address);
    return true;
  }

  /// A word of an array or of a structure, or 0 if it cannot be read.
  Word wordAt(Word Address, Word Index, int WordBytes) {
    Word Value = 0;
    read(Address + Index * WordBytes, WordBytes, Value);
    return Value;
  }

private:
  Bytes Window;
  Reader *Source = nullptr;
  bool Exhausted = false;
};

} // namespace fpchain::unwind

#endif
