// Reads the GNU build id of an ELF image of this process's class.
#ifndef FPCHAIN_RUNTIME_PROFILE_BUILDID_H
#define FPCHAIN_RUNTIME_PROFILE_BUILDID_H

#include "Target.h"
#include "formats/PerfData.h"

#include <link.h>

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

using perfdata::BuildId;

struct FileImage {
  int Fd;

  bool read(uint64_t Offset, void *To, size_t Bytes) const {
    return readAt(Fd, Offset, To, Bytes);
  }
};

/// The vDSO.
struct MemoryImage {
  uint64_t Start, Size;

  bool read(uint64_t Offset, void *To, size_t Bytes) const {
    if (Offset > Size || Bytes > Size - Offset)
      return false;
    copyBytes(To, reinterpret_cast<void *>(uintptr_t(Start + Offset)), Bytes);
    return true;
  }
};

/// The distance from a note to the next.
inline uint64_t noteBytes(const ElfW(Nhdr) & Note, const ElfW(Phdr) & Segment) {
  uint64_t Mask = Segment.p_align == 8 ? 7 : 3;
  uint64_t Name = (sizeof Note + uint64_t(Note.n_namesz) + Mask) & ~Mask;
  return (Name + Note.n_descsz + Mask) & ~Mask;
}

/// Leaves Id alone if there is none.
template <class Image> void readBuildId(const Image &From, BuildId &Id) {
  ElfW(Ehdr) Header;
  if (!From.read(0, &Header, sizeof Header) ||
      !sameBytes(Header.e_ident, ELFMAG, SELFMAG) ||
      Header.e_phentsize != sizeof(ElfW(Phdr)))
    return;
  for (unsigned I = 0; I != Header.e_phnum; ++I) {
    ElfW(Phdr) Segment;
    if (!From.read(Header.e_phoff + I * sizeof Segment, &Segment,
                   sizeof Segment))
      return;
    struct {
      ElfW(Nhdr) Header;
      char Name[4];
    } Note;
    for (uint64_t At = 0; Segment.p_type == PT_NOTE && At < Segment.p_filesz &&
                          From.read(Segment.p_offset + At, &Note, sizeof Note);
         At += noteBytes(Note.Header, Segment)) {
      if (Note.Header.n_type != NT_GNU_BUILD_ID || Note.Header.n_namesz != 4 ||
          !sameBytes(Note.Name, "GNU", 4))
        continue;
      size_t Size = Note.Header.n_descsz;
      Size = Size < sizeof Id.Bytes ? Size : sizeof Id.Bytes;
      if (From.read(Segment.p_offset + At + sizeof Note, Id.Bytes, Size))
        Id.Size = Size;
      return;
    }
  }
}

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
