// Recognises a CPython by its exported symbols, so it may be stripped.
#ifndef FPCHAIN_PYTHON_INTERPRETER_H
#define FPCHAIN_PYTHON_INTERPRETER_H

#include "base/Text.h"
#include "formats/Elf.h"
#include "python/Layout.h"
#include "unwind/Memory.h"

namespace fpchain::python {

using formats::Bytes;
using formats::Span;
using formats::Word;

struct Interpreter {
  /// The addresses of _PyRuntime and PyCode_Type.
  Word Runtime, CodeType;
  /// That of the program or library that holds PyEval_EvalFrameEx.
  Span Code;
  PythonLayout Layout;
};

/// From its first executable segment to its last.
Span codeOf(const formats::Elf &Image);

using Refusal = base::Text<160>;

/// Sets \p Python's layout, given the address of Py_Version or 0. Otherwise it
/// adds a warning for the user to \p Why. It reads only what never changes, so
/// \p Image may hold a file.
bool findLayout(Interpreter &Python, Word Version, int WordBytes,
                unwind::Memory Image, Refusal &Why);

} // namespace fpchain::python

#endif
