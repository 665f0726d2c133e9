// Each version of CPython. To add one, add its row and run
// scripts/check-python with it, which compares the frames with Python's own.
#include "python/Interpreter.h"

#include <elf.h>

namespace fpchain::python {
namespace {

using L = PythonLayout;

/// Stands for an offset that may differ between builds of one version.
constexpr unsigned short AsStated = 0xffff;

/// From 3.13, _PyRuntime begins with a _Py_DebugOffsets, which states this
/// field at this offset. Unless the row has AsStated, the two must agree.
struct Statement {
  unsigned short L::*Field;
  unsigned short At;
};
constexpr Word FreeThreadedAt = 16;

struct Version {
  int Minor;
  PythonLayout Layout;
  Statement Stated[8];
};

// clang-format off
constexpr Version Versions[] = {
//       runtime    interpreter         thread        cframe  frame            code                              str
  {11, {40,       0,        16,       8, 152, 56,   8, 16,  32, 48, 56, 69,  112, 120, 136, 72,  0, 168, 184,  48, 72}, {}},
  {12, {40,       0,        72,       8, 136, 56,   0,  8,   0,  8, 56, 70,  112, 120, 136, 68, 92, 176, 192,  40, 56}, {}},
  {13, {AsStated, AsStated, AsStated, 8, 152, 72,   0,  0,   0,  8, 56, 70,  112, 120, 136, 68, 92, 184, 200,  40, 56},
   {{&L::RuntimeInterpreters, 40}, {&L::InterpreterNext, 64}, {&L::InterpreterThreads, 72}, {&L::ThreadTop, 184},
    {&L::ThreadId, 192}, {&L::FrameInstruction, 248}, {&L::FrameOwner, 264}, {&L::CodeInstructions, 344}}},
  {14, {AsStated, AsStated, AsStated, 8, 152, 72,   0,  0,   0,  8, 56, 74,  112, 120, 136, 68, 92, 192, 208,  40, 56},
   {{&L::RuntimeInterpreters, 40}, {&L::InterpreterNext, 64}, {&L::InterpreterThreads, 72}, {&L::ThreadTop, 208},
    {&L::ThreadId, 216}, {&L::FrameInstruction, 272}, {&L::FrameOwner, 288}, {&L::CodeInstructions, 384}}},
};
// clang-format on

bool takeStatements(const Version &V, Interpreter &Python,
                    unwind::Memory &Image) {
  Python.Layout = V.Layout;
  for (Statement S : V.Stated) {
    if (!S.At)
      break;
    Word Offset = Image.wordAt(Python.Runtime + S.At, 0, 8);
    unsigned short &Field = Python.Layout.*S.Field;
    if (!Offset || Offset >= AsStated || (Field != AsStated && Field != Offset))
      return false;
    Field = Offset;
  }
  return true;
}

} // namespace

Span codeOf(const formats::Elf &Image) {
  Span Code;
  for (unsigned I = 0; I < Image.segmentCount(); ++I)
    if (formats::Segment S = Image.segment(I);
        S.Type == PT_LOAD && (S.Flags & PF_X)) {
      Code.Begin = Code.empty() ? Image.bias() + S.Address : Code.Begin;
      Code.End = Image.bias() + S.Address + S.FileBytes;
    }
  return Code;
}

bool findLayout(Interpreter &Python, Word VersionAt, int WordBytes,
                unwind::Memory Image, Refusal &Why) {
  constexpr unsigned ReleaseCandidate = 0xc;
  uint32_t Hex = VersionAt ? Image.wordAt(VersionAt, 0, 4) : 0;
  int Major = int(Hex >> 24), Minor = int(formats::bits(Hex, 23, 16));
  auto Refuse = [&](const char *Kind) {
    Why << "no Python frames for " << Kind;
    if (Hex)
      Why << "Python " << Major << '.' << Minor;
    else
      Why << "a Python older than 3.11";
    Why << "; they need 64-bit CPython 3.11 to 3.14, with its GIL";
    return false;
  };
  for (const Version &V : Versions) {
    if (Major != 3 || Minor != V.Minor)
      continue;
    if (WordBytes != 8 || sizeof(Word) != 8)
      return Refuse("32-bit ");
    if (formats::bits(Hex, 7, 4) < ReleaseCandidate)
      return Refuse("a prerelease of ");
    if (V.Stated[0].At && Image.wordAt(Python.Runtime + FreeThreadedAt, 0, 8))
      return Refuse("free-threaded ");
    return (Python.Runtime && Python.CodeType &&
            takeStatements(V, Python, Image)) ||
           Refuse("this build of ");
  }
  return Refuse("");
}

} // namespace fpchain::python
