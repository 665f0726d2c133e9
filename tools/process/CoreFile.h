// A core file as an address space: the kernel's or gdb's, of any target.
#ifndef FPCHAIN_TOOLS_PROCESS_COREFILE_H
#define FPCHAIN_TOOLS_PROCESS_COREFILE_H

#include "process/AddressSpace.h"

namespace fpchain::process {

class CoreFile final : public unwind::Reader {
public:
  /// Looks for the mapped files below Sysroot first. Throws a Failure.
  CoreFile(const std::string &Path, const std::string &Sysroot);

  bool view(formats::Span Wanted, formats::Bytes &Window) override;

  struct Thread : StoppedThread {
    pid_t Tid = 0;
  };
  /// The one that took the signal is first.
  std::vector<Thread> Threads;
  pid_t Pid = 0;
  int Signal = 0;
  /// A core file has no names for its other threads.
  std::string Name;
  AddressSpace Space;
  /// What makes the stacks less than they could be, a line for each.
  std::vector<std::string> Warnings;

private:
  void readNote(const formats::Note &N);
  void readFileList(formats::Bytes List);
  ObjectFile::Pointer findFile(const Mapping &M, const std::string &Sysroot);
  void mapCode(const std::string &Sysroot);
  Word readWord(formats::Cursor &From) const;

  ObjectFile::Pointer Core;
  const Abi *Target = nullptr;
  /// By their starts.
  std::map<Word, formats::Bytes> Memory;
  std::vector<Mapping> Files;
  std::map<std::string, ObjectFile::Pointer> Opened;
  Word Entry = 0, Vdso = 0;
};

} // namespace fpchain::process

#endif
