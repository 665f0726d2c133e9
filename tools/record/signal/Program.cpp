#include "Program.h"

#include "Command.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace fpchain::record;

namespace {

struct Facts {
  uint16_t Machine = 0;
  StringRef Interpreter;
  bool IsLoader = false; // ld.so itself, which reads LD_PRELOAD too
  bool HasSampler = false;
  bool NeedsSharedAsan = false;
};

} // namespace

static Error refuse(const Twine &Why) { return createStringError(Why); }

template <class ELFT> static Expected<Facts> readFacts(StringRef Bytes) {
  auto File = object::ELFFile<ELFT>::create(Bytes);
  if (!File)
    return File.takeError();
  auto Segments = File->program_headers();
  if (!Segments)
    return Segments.takeError();
  Facts F;
  F.Machine = File->getHeader().e_machine;
  for (const auto &Segment : *Segments) {
    StringRef Contents = Bytes.substr(Segment.p_offset, Segment.p_filesz);
    if (Segment.p_type == ELF::PT_INTERP)
      F.Interpreter = Contents.split('\0').first;
    if (Segment.p_type == ELF::PT_NOTE)
      F.HasSampler |= Contents.contains("fpchain-sampler");
  }

  auto Entries = expectedToOptional(File->dynamicEntries());
  if (!Entries)
    return F;
  StringRef Strings;
  for (const auto &Entry : *Entries)
    if (Entry.getTag() == ELF::DT_STRTAB)
      if (auto At = expectedToOptional(File->toMappedAddr(Entry.getPtr())))
        Strings = Bytes.substr(*At - Bytes.bytes_begin());
  for (const auto &Entry : *Entries) {
    StringRef Name = Strings.substr(Entry.getVal());
    F.IsLoader |= Entry.getTag() == ELF::DT_SONAME && Name.starts_with("ld-");
    F.NeedsSharedAsan |=
        Entry.getTag() == ELF::DT_NEEDED &&
        (Name.starts_with("libasan.") || Name.starts_with("libclang_rt.asan"));
  }
  return F;
}

static Expected<Facts> readFacts(StringRef Bytes) {
  auto [Class, Order] = object::getElfArchType(Bytes);
  if (!Bytes.starts_with(ELF::ElfMagic) || Order != ELF::ELFDATA2LSB)
    return refuse("it is neither a script nor a little-endian ELF program");
  return Class == ELF::ELFCLASS64 ? readFacts<object::ELF64LE>(Bytes)
                                  : readFacts<object::ELF32LE>(Bytes);
}

static Expected<std::string> findLibrary(uint16_t Machine) {
  constexpr std::pair<uint16_t, const char *> Folders[] = {
      {ELF::EM_X86_64, "fpchain/x86_64"},
      {ELF::EM_386, "fpchain/i386"},
      {ELF::EM_AARCH64, "fpchain/aarch64"},
      {ELF::EM_ARM, "fpchain/arm-apcs"}};
  std::string Lib = fpchain::installPrefix() + "/lib/";
  for (auto [Known, Folder] : Folders) {
    if (Known != Machine)
      continue;
    // The host's runtime is not in a folder of its own.
    for (std::string Path : {Lib + Folder + "/", Lib}) {
      Path += "libfpchain-profile.so";
      if (auto File = MemoryBuffer::getFile(Path))
        if (auto F = expectedToOptional(readFacts((*File)->getBuffer())))
          if (F->Machine == Machine)
            return Path;
    }
  }
  return refuse(Lib + " has no libfpchain-profile.so for its architecture (" +
                ELF::convertEMachineToArchName(Machine) + ")");
}

static bool changesUser(StringRef Path) {
  struct stat Status;
  return !stat(Path.str().c_str(), &Status) &&
         (((Status.st_mode & S_ISUID) && Status.st_uid != getuid()) ||
          ((Status.st_mode & S_ISGID) && Status.st_gid != getgid()));
}

static Expected<Injection> plan(StringRef Path, unsigned ScriptDepth) {
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!File)
    return refuse("cannot read " + Path + ": " + File.getError().message());
  StringRef Bytes = (*File)->getBuffer();
  // Like execvp, this gives a script without a #! line to the shell.
  if (!Bytes.starts_with(ELF::ElfMagic) && ScriptDepth < 5 &&
      (Bytes.starts_with("#!") || !Bytes.take_front(80).contains('\0'))) {
    StringRef Interpreter = "/bin/sh";
    if (Bytes.consume_front("#!"))
      Interpreter = Bytes.ltrim(" \t").take_until(
          [](char C) { return C == ' ' || C == '\t' || C == '\n'; });
    Expected<Injection> Result = plan(Interpreter, ScriptDepth + 1);
    if (!Result)
      return refuse("its interpreter is " + Interpreter + ", and " +
                    toString(Result.takeError()));
    return Result;
  }

  Expected<Facts> F = readFacts(Bytes);
  if (!F)
    return F.takeError();
  if (changesUser(Path))
    return refuse("it is set-user-id or set-group-id");
  bool IsStatic = F->Interpreter.empty() && !F->IsLoader;
  bool IsMusl = F->Interpreter.contains("ld-musl");
  if ((IsStatic || IsMusl) && F->HasSampler)
    return Injection();
  if (IsStatic || IsMusl)
    return refuse(Twine(IsStatic ? "it is linked statically" : "it uses musl") +
                  "; link it with fpchain-cc -p");
  Expected<std::string> Library = findLibrary(F->Machine);
  if (!Library)
    return Library.takeError();
  return Injection{*Library, F->NeedsSharedAsan};
}

Expected<Injection> fpchain::record::planInjection(StringRef Path) {
  return plan(Path, 0);
}
