// The tables in the kernel: one for each build id, for all processes.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_MODULES_H
#define FPCHAIN_TOOLS_RECORD_BPF_MODULES_H

#include "record/bpf/Table.h"

#include <future>
#include <unordered_map>

namespace fpchain::record::bpf {

class Module {
public:
  /// A large file is read on a thread of its own.
  Module(Program &Kernel, const ObjectFile::Pointer &File, std::string Name);

  /// Whether its table is in the kernel now, or never will be.
  bool poll(bool Waits);
  /// BpfNoTable until then.
  uint32_t root() const { return Root ? Root : uint32_t(BpfNoTable); }

  struct Lesson {
    unwind::Rule::Kind Kind;
    BpfRule Rule;
  };
  /// The rule at a place where a walk had none. Later walks will have it.
  Lesson learn(uint64_t Offset, bool IsExact);
  /// The same at a return address whose frame register a throw has overwritten.
  void learnFrameSize(uint64_t Offset);

  const std::string Name;
  size_t Rows = 0, RowsWithoutChain = 0;

private:
  BpfRule stored(BpfRule Rule, const ComplexRules &Complex);
  unwind::Module &prepared();

  Program &Kernel;
  ObjectFile::Pointer File;
  std::future<Table> Building;
  uint32_t Root = 0;
  std::optional<unwind::Module> Prepared;
  std::unordered_map<uint64_t, Lesson> Lessons;
};

class Modules {
public:
  explicit Modules(Program &Kernel) : Kernel(Kernel) {}

  Module &of(const ObjectFile::Pointer &File, const std::string &Path);
  /// Reads a program and the libraries that it is linked with, so that its
  /// first samples find their tables.
  void prepareFor(const std::string &Path);
  const std::map<std::string, Module> &all() const { return ByIdentity; }

private:
  Program &Kernel;
  std::map<std::string, Module> ByIdentity;
};

} // namespace fpchain::record::bpf

#endif
