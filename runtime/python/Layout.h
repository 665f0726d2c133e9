// Where a 64-bit CPython keeps what a walk needs. Versions.cpp has the values.
// This is C, so that the eBPF walker reads the very same description.
//
//   _PyRuntime -> interpreter -> ... each with a list of thread states
//   thread state -> frame -> frame -> ... each with a code object
//
// One call of the interpreter's C function runs a *segment* of that list, and
// keeps one of its locals linked into it. That local's address, the segment's
// *anchor*, says which native frame the segment belongs to. Up to 3.12 it is a
// _PyCFrame, which points at the segment's innermost frame. From 3.13 it is an
// entry frame, which ends the segment.
#ifndef FPCHAIN_PYTHON_LAYOUT_H
#define FPCHAIN_PYTHON_LAYOUT_H

// NOLINTBEGIN(performance-enum-size, modernize-use-using)

/// The same in every version.
enum {
  PythonObjectType = 8,
  /// Of a str or a bytes.
  PythonObjectLength = 16,
  PythonBytesData = 32,
  PythonStringState = 32,
  PythonStringWidthShift = 2,
  PythonStringIsCompact = 1 << 5,
  PythonStringIsAscii = 1 << 6,
  PythonInstructionBytes = 2,
  /// 3.14 tags a frame's reference to its code.
  PythonReferenceTags = 3,
  PythonOwnedByGenerator = 1,
  /// This owner and those above it mark an entry frame, which runs no code.
  PythonOwnedByInterpreter = 3,
};

enum {
  /// Of a name or a path, as Python stores it. The rest is left out.
  PythonMaxTextBytes = 1024,
  /// Of a line table. An instruction beyond it gets line 0.
  PythonMaxTableBytes = 16 << 20,
  /// A pthread_t is the thread pointer, or lies just below it.
  PythonThreadIdReach = 4096,
};

/// Offsets in bytes.
struct PythonLayout {
  unsigned short RuntimeInterpreters;
  unsigned short InterpreterNext, InterpreterThreads;
  unsigned short ThreadNext, ThreadId;
  /// Of the innermost _PyCFrame if there are such, or else of the frame.
  unsigned short ThreadTop;
  /// CFramePrevious is 0 if there are none.
  unsigned short CFrameFrame, CFramePrevious;
  unsigned short FrameCode, FramePrevious, FrameInstruction, FrameOwner;
  unsigned short CodeFile, CodeName, CodeLines, CodeFirstLine;
  /// A serial number of the code object. The offset is 0 if there is none.
  unsigned short CodeVersion;
  /// A frame that has not reached this instruction is in no traceback.
  unsigned short CodeFirstTraceable;
  unsigned short CodeInstructions;
  /// Where the characters begin. A string that is not compact has a pointer to
  /// them at the second.
  unsigned short AsciiData, WideData;
};

// NOLINTEND(performance-enum-size, modernize-use-using)

#endif
