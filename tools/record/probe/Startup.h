// What can be known of a program before any probe is set.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_STARTUP_H
#define FPCHAIN_TOOLS_RECORD_PROBE_STARTUP_H

#include "process/ObjectFile.h"
#include "record/Settings.h"

#include <elf.h>

namespace fpchain::record {

struct Startup {
  /// Reads a process's mappings, or asks a command's loader for its libraries.
  explicit Startup(const Settings &Asked);

  /// With their paths. The program is first. A script has none.
  std::vector<std::pair<ObjectFile::Pointer, std::string>> Files;
  /// Whether it may call dlopen, and whether it may run another program.
  bool MayLoad = false, MayExec = false;
};

/// Calls Visit for each entry of the symbol tables.
template <class Visitor>
void forEachSymbol(const formats::Elf &Image, Visitor Visit) {
  for (unsigned I = 0; I < Image.sectionCount(); ++I)
    if (formats::Section S = Image.section(I);
        S.Type == SHT_SYMTAB || S.Type == SHT_DYNSYM) {
      formats::Symbols Table = Image.symbols(S);
      for (Word J = 0; J < Table.size(); ++J)
        Visit(Table[J]);
    }
}

} // namespace fpchain::record

#endif
