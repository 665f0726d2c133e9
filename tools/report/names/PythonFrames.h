// Python's frames, whose names the profile itself holds.
#ifndef FPCHAIN_TOOLS_REPORT_PYTHONFRAMES_H
#define FPCHAIN_TOOLS_REPORT_PYTHONFRAMES_H

#include "Symbols.h"

namespace fpchain::report {

/// \p Index is one in M.Sites.
Description describePython(const Module &M, size_t Index);

/// Takes the interpreter's C frames out of each stack that has Python frames.
void hideInterpreter(Profile &P, llvm::ArrayRef<Event *> Events);

/// The samples that are in the interpreter, and have none of Python's frames.
Cost costWithoutPythonFrames(const Profile &P, const Event &E);

} // namespace fpchain::report

#endif
