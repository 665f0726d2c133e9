// The CPython in another process, and the names of the frames found in it.
#ifndef FPCHAIN_TOOLS_PROCESS_PYTHON_H
#define FPCHAIN_TOOLS_PROCESS_PYTHON_H

#include "process/ObjectFile.h"
#include "python/Frames.h"

#include <unordered_map>

namespace fpchain::process {

struct Stack;

struct PythonSite {
  std::string Function, File;
  uint32_t Line;
};

class Python {
public:
  /// Nothing unless the file, which is mapped as \p M, is an interpreter.
  static std::optional<Python> find(const Mapping &M, const ObjectFile &File,
                                    const ObjectFile *Program,
                                    Word ProgramBias);

  /// For the child of a fork, whose objects will differ from its parent's.
  Python forked() const { return {Facts, DataEnd, Refusal}; }

  /// A warning for the user, if its frames cannot be read.
  const std::string &refusal() const { return Refusal; }
  const python::Interpreter &interpreter() const { return Facts; }
  /// No object between its code and this address is ever freed.
  Word staticDataEnd() const { return DataEnd; }

  /// Adds a thread's Python frames to its native ones, which have their Sps.
  /// Without a \p ThreadPointer, only a whole stack gets them all.
  void splice(Stack &S, unwind::Reader &Memory, Word ThreadPointer);

  /// The pc that stands for this place from now on.
  Word pcOf(PythonSite Site);
  /// The same for a code object that is never freed; 0 if it cannot be read.
  Word pcOfStatic(unwind::Reader &Memory, Word Code, uint32_t Instruction);
  /// Null for any other pc.
  const PythonSite *siteAt(Word Pc) const;

private:
  Python(const python::Interpreter &Facts, Word DataEnd, std::string Refusal)
      : Facts(Facts), DataEnd(DataEnd), Refusal(std::move(Refusal)) {}
  static Word name(void *Self, python::Frames &From, const python::Site &S);

  python::Interpreter Facts;
  Word DataEnd;
  std::string Refusal;
  std::unordered_map<Word, PythonSite> Sites;
  std::unordered_map<uint64_t, Word> PcsByKey;
  /// Thread states, by thread pointer.
  std::unordered_map<Word, Word> Hints;
};

} // namespace fpchain::process

#endif
