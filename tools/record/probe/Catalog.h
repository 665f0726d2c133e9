// Finds the functions that --at names in the files that a program maps, and
// tells the user of those that are missing or inlined.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_CATALOG_H
#define FPCHAIN_TOOLS_RECORD_PROBE_CATALOG_H

#include "process/AddressSpace.h"
#include "record/probe/Isa.h"
#include "record/probe/Name.h"

#include <set>

namespace fpchain::record {

/// An instruction that needs a probe, for one or more reasons.
struct Place {
  Word Address = 0;
  ObjectFile::Pointer File;
  uint64_t Inode = 0, Offset = 0;

  /// The function that begins here, as an index of the catalog's names.
  std::optional<unsigned> Function;
  /// The ifunc whose resolver begins here.
  std::optional<unsigned> Resolves;
  /// The loader calls it before and after it changes the list of libraries.
  bool IsLoaderHook = false;
  /// For glibc's hook, the address of _r_debug.r_state.
  Word LoaderState = 0;

  /// Nothing unless a file's code is there.
  static std::optional<Place> at(Word Address, const AddressSpace &Space);
  /// As the file has it.
  std::string_view code() const {
    return File->bytes().substr(Offset, MaxInstructionBytes);
  }
  bool isIn(const Mapping &M) const {
    return Address >= M.Start && Address < M.End && Inode == M.Inode &&
           Offset - M.Offset == Address - M.Start;
  }
};

using Places = std::map<Word, Place>;

class Catalog {
public:
  /// Throws a Failure.
  explicit Catalog(const Settings &Asked);
  const std::vector<FunctionName> &names() const { return Names; }

  /// Looks at the files that the program has or will start with. Throws a
  /// Failure if a function is not there and cannot come, or cannot be probed.
  void checkProgram(ProbeKind Kind);

  /// Adds those of one mapping of code.
  void addPlaces(const Region &R, Places &To);
  /// What a resolver returned before we came, as far as relocations show.
  std::set<Word> chosenBy(const Place &Resolver, const AddressSpace &Space,
                          pid_t Tid);

  /// Some calls go uncounted. It warns at once, and makes the verdict an error.
  void noteMissed(const Place &At, const std::string &Why);
  /// A function's calls go to code that may be counted as another's.
  void noteSameCode(unsigned Function, std::optional<unsigned> Counted);
  void warnOnce(const std::string &Text);
  /// Warns of inlined calls. Returns an error, or nothing.
  std::string verdict();

private:
  struct Module {
    ObjectFile::Pointer File;
    std::string Path;
    /// By their addresses as linked.
    Places Found;
    /// For each function, every name that its code has.
    std::map<unsigned, std::set<std::string>> Aliases;
  };
  uint64_t entryOf(const ObjectFile &, const FunctionSymbol &,
                   const FunctionName &);
  const Module &scan(const ObjectFile::Pointer &File, const std::string &Path);
  std::vector<FunctionSymbol> functionsOf(const Module &M) const;
  bool isFound(unsigned Function) const;
  bool hasLibraryOf(const FunctionName &Name) const;
  std::vector<FunctionName::Neighbour> neighbours(const FunctionName &) const;
  std::string whyUnknown(const FunctionName &Name) const;
  std::string describe(const Place &At) const;

  const Settings &Asked;
  std::vector<FunctionName> Names;
  std::map<std::string, Module> Modules;
  std::set<std::string> Warnings;
  bool HasMissed = false;
};

} // namespace fpchain::record

#endif
