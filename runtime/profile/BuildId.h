// Reads the GNU build id of an ELF file of this process's class.
#ifndef FPCHAIN_RUNTIME_PROFILE_BUILDID_H
#define FPCHAIN_RUNTIME_PROFILE_BUILDID_H

#include "System.h"

#include <link.h>

namespace fpchain::profile {

/// As it appears in a PERF_RECORD_MMAP2.
struct BuildId {
  uint8_t Size; // 0 if there is none
  uint8_t Reserved[3];
  uint8_t Bytes[20];
};

inline bool findBuildId(int Fd, const ElfW(Phdr) & Segment, BuildId &Id) {
  uint64_t Mask = Segment.p_align == 8 ? 7 : 3;
  for (uint64_t At = 0; At < Segment.p_filesz;) {
    struct {
      ElfW(Nhdr) Header;
      char Name[4];
    } Note;
    if (!readAt(Fd, Segment.p_offset + At, Note))
      return false;
    const ElfW(Nhdr) &H = Note.Header;
    if (H.n_type == NT_GNU_BUILD_ID && H.n_namesz == 4 &&
        sameBytes(Note.Name, "GNU", 4)) {
      long Size = H.n_descsz < sizeof Id.Bytes ? H.n_descsz : sizeof Id.Bytes;
      if (sys(SYS_read, Fd, Id.Bytes, Size) == Size)
        Id.Size = Size;
      return true;
    }
    At = (At + sizeof H + H.n_namesz + Mask) & ~Mask;
    At = (At + H.n_descsz + Mask) & ~Mask;
  }
  return false;
}

/// Leaves Id alone if there is none. False if the file cannot be opened.
inline bool readBuildId(const char *Name, BuildId &Id) {
  int Fd = *Name == '/' ? openFile(Name, O_RDONLY | O_NONBLOCK) : -1;
  if (Fd < 0)
    return false;
  ElfW(Ehdr) Header;
  ElfW(Phdr) Segment;
  if (readAt(Fd, 0, Header) && sameBytes(Header.e_ident, ELFMAG, SELFMAG) &&
      Header.e_phentsize == sizeof Segment)
    for (unsigned I = 0; I != Header.e_phnum; ++I)
      if (!readAt(Fd, Header.e_phoff + I * sizeof Segment, Segment) ||
          (Segment.p_type == PT_NOTE && findBuildId(Fd, Segment, Id)))
        break;
  sys(SYS_close, Fd);
  return true;
}

} // namespace fpchain::profile

#endif
