// The rows of targets.def, which describes each field, for the drivers, the
// tools and the plugin.
#ifndef FPCHAIN_TARGETTABLE_H
#define FPCHAIN_TARGETTABLE_H

#include "fpchain/abi.h"

#include <regex.h>
#include <string>
#include <string_view>

namespace fpchain::targets {

struct Architecture {
  std::string_view Name, Family;
  unsigned Bits, ElfMachine;
  std::string_view OtherWidth, Spellings, Triple, Multiarch;
};

struct Variant {
  std::string_view Name, Arch;
  fpchain_layout Layout;
  std::string_view Record;
};

inline constexpr Architecture Architectures[] = {
#define FPCHAIN_ARCH(NAME, FAMILY, BITS, MACHINE, OTHER_WIDTH, SPELLINGS,      \
                     TRIPLE, MULTIARCH, QEMU)                                  \
  {#NAME, #FAMILY, BITS, MACHINE, #OTHER_WIDTH, SPELLINGS, TRIPLE, MULTIARCH},
#include "targets.def"
};

inline constexpr Variant Variants[] = {
#define FPCHAIN_VARIANT(NAME, ARCH, LAYOUT, RECORD, FLAGS)                     \
  {NAME, #ARCH, FPCHAIN_LAYOUT_##LAYOUT, RECORD},
#include "targets.def"
};

/// Takes a triple, or only its first field. Null if it is not supported.
inline const Architecture *findArchitecture(std::string_view Triple) {
  std::string Field(Triple.substr(0, Triple.find('-')));
  for (const Architecture &A : Architectures) {
    if (Field == A.Name)
      return &A;
    std::string Whole = "^(" + std::string(A.Spellings) + ")$";
    regex_t Pattern;
    if (regcomp(&Pattern, Whole.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
      continue;
    bool Matches = regexec(&Pattern, Field.c_str(), 0, nullptr, 0) == 0;
    regfree(&Pattern);
    if (Matches)
      return &A;
  }
  return nullptr;
}

/// Takes what an ELF header says. Null if it is not supported, as x32 is not.
constexpr const Architecture *findArchitecture(unsigned ElfMachine,
                                               unsigned Bits) {
  for (const Architecture &A : Architectures)
    if (A.ElfMachine == ElfMachine && A.Bits == Bits)
      return &A;
  return nullptr;
}

/// The variant with this --arm-record, or else the architecture's default.
constexpr const Variant &findVariant(const Architecture &Arch,
                                     std::string_view Record = {}) {
  const Variant *Found = nullptr;
  for (const Variant &V : Variants)
    if (V.Arch == Arch.Name && (!Found || V.Record == Record))
      Found = &V;
  return *Found;
}

/// Where a variant's libraries lie, below the prefix of an installation.
inline std::string libraryFolder(const Variant &V) {
  return V.Name == FPCHAIN_HOST_VARIANT ? "lib"
                                        : "lib/fpchain/" + std::string(V.Name);
}

} // namespace fpchain::targets

#endif
