// For the files of Elf: structures whose layout depends on the class.
#ifndef FPCHAIN_FORMATS_ELFFIELDS_H
#define FPCHAIN_FORMATS_ELFFIELDS_H

#include "formats/Elf.h"

#include <elf.h>

/// Reads one field of an Elf32_Kind or an Elf64_Kind, by Is64. A copy of the
/// whole structure could become a call of memcpy.
#define FPCHAIN_ELF_FIELD(Kind, At, Field)                                     \
  (Is64 ? load<decltype(Elf64_##Kind::Field)>((At) +                           \
                                              offsetof(Elf64_##Kind, Field))   \
        : load<decltype(Elf32_##Kind::Field)>((At) +                           \
                                              offsetof(Elf32_##Kind, Field)))

#define FPCHAIN_ELF_SIZE(Kind)                                                 \
  (Is64 ? sizeof(Elf64_##Kind) : sizeof(Elf32_##Kind))

#endif
