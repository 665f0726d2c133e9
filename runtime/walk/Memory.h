// Where stack words come from: this process's memory, or a copy of a stack.
//
// Reads inside a window are plain loads. A read outside it moves the window, or
// fails. A fault handler would be simpler, but signals belong to the program.
#ifndef FPCHAIN_WALK_MEMORY_H
#define FPCHAIN_WALK_MEMORY_H

#include "walk/Bytes.h"

namespace fpchain::walk {

class Memory {
public:
  /// Sets its second argument to readable memory around the first, if any is.
  using Finder = bool (*)(Span Wanted, Span &Window);

  /// Live memory, of which \p Known is readable.
  Memory(Span Known, Finder Find) : Window(Known), Find(Find) {}

  /// A copy, at \p Copy, of what \p Original held.
  Memory(Span Original, const void *Copy)
      : Window(Original), Bias(addressOf(Copy) - Original.Begin) {}

  Span window() const { return Window; }
  bool isCopy() const { return !Find; }

  /// From an address in the window to where its contents are.
  Word bias() const { return Bias; }

  /// Whether a read has failed beyond the end of a copy.
  bool exhausted() const { return Exhausted; }

  bool cover(Word Address, Word Size) {
    if (Window.contains(Address, Size))
      return true;
    if (Find)
      return Address + Size > Address &&
             Find({Address, Address + Size}, Window);
    Exhausted = Address >= Window.Begin;
    return false;
  }

  template <class T> bool read(Word Address, T &Value) {
    if (!cover(Address, sizeof(T)))
      return false;
    Value = load<T>(Address + Bias);
    return true;
  }

private:
  Span Window;
  Word Bias = 0;
  Finder Find = nullptr;
  bool Exhausted = false;
};

} // namespace fpchain::walk

#endif
