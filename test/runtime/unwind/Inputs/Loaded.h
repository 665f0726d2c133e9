// One ELF file of any target, as the only module of an address space.
#ifndef FPCHAIN_TEST_UNWIND_LOADED_H
#define FPCHAIN_TEST_UNWIND_LOADED_H

#include "unwind/Unwind.h"

#include <assert.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace fpchain::unwind;

inline Module loadModule(const char *Path, Word Bias) {
  int File = open(Path, O_RDONLY);
  assert(File >= 0);
  size_t Size = lseek(File, 0, SEEK_END);
  void *Data = mmap(nullptr, Size, PROT_READ, MAP_PRIVATE, File, 0);
  Module Mod;
  bool IsElf = Data != MAP_FAILED && Mod.Image.openFile(Data, Size);
  assert(IsElf);
  Mod.Image.setBias(Bias);
  Mod.prepare();
  return Mod;
}

#endif
