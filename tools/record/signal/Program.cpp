#include "Program.h"

#include "Command.h"
#include "TargetTable.h"
#include "support/ElfFile.h"

#include "llvm/Support/DataExtractor.h"
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace fpchain;
using namespace fpchain::record;

namespace {

struct Facts {
  StringRef Interpreter;
  bool IsLoader = false; // ld.so itself, which reads LD_PRELOAD too
  bool HasSampler = false;
  bool NeedsSharedAsan = false;
};

} // namespace

static Error refuse(const Twine &Why) { return createStringError(Why); }

static Facts readFacts(const ElfFile &File) {
  Facts F;
  StringRef Dynamic, Strings;
  for (const ElfFile::Segment &Segment : File.segments()) {
    StringRef Contents = File.bytes().substr(Segment.Offset, Segment.FileBytes);
    if (Segment.Type == ELF::PT_INTERP)
      F.Interpreter = Contents.split('\0').first;
    if (Segment.Type == ELF::PT_NOTE)
      F.HasSampler |= Contents.contains("fpchain-sampler");
    if (Segment.Type == ELF::PT_DYNAMIC)
      Dynamic = Contents;
  }

  DataExtractor Words(Dynamic, /*IsLittleEndian=*/true,
                      File.object().getBytesInAddress());
  SmallVector<std::pair<uint64_t, uint64_t>> Entries;
  for (uint64_t At = 0, Tag; (Tag = Words.getAddress(&At));) {
    Entries.emplace_back(Tag, Words.getAddress(&At));
    if (Tag == ELF::DT_STRTAB)
      Strings = File.bytesAt(Entries.back().second);
  }
  for (auto [Tag, Value] : Entries) {
    StringRef Name = Strings.substr(Value);
    F.IsLoader |= Tag == ELF::DT_SONAME && Name.starts_with("ld-");
    F.NeedsSharedAsan |=
        Tag == ELF::DT_NEEDED &&
        (Name.starts_with("libasan.") || Name.starts_with("libclang_rt.asan"));
  }
  return F;
}

/// What the loader would take for other than a part of the path, or nothing.
static StringRef findLoaderSyntax(StringRef Path) {
  for (StringRef Syntax : {":", "$ORIGIN", "$LIB", "$PLATFORM", "${"})
    if (Path.contains(Syntax))
      return Syntax;
  // A path with a space goes into LD_LIBRARY_PATH.
  return Path.contains(' ') && Path.contains(';') ? ";" : "";
}

static Expected<std::string>
findLibrary(const object::ELFObjectFileBase &File) {
  const targets::Architecture *Arch = targets::findArchitecture(
      File.getEMachine(), 8 * File.getBytesInAddress());
  std::string Path =
      installPrefix() + "/" +
      (Arch ? targets::libraryFolder(targets::findVariant(*Arch)) : "") +
      "/libfpchain-profile.so";
  if (!Arch || access(Path.c_str(), R_OK))
    return refuse(installPrefix() +
                  "/lib/ has no libfpchain-profile.so for its architecture (" +
                  ELF::convertEMachineToArchName(File.getEMachine()) + ")");
  if (StringRef Syntax = findLoaderSyntax(Path); !Syntax.empty())
    return refuse("the loader cannot preload " + Path + " because of the '" +
                  Syntax + "' in that path; install fpchain elsewhere");
  return Path;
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

  if (!Bytes.starts_with(ELF::ElfMagic) ||
      object::getElfArchType(Bytes).second != ELF::ELFDATA2LSB)
    return refuse("it is neither a script nor a little-endian ELF program");
  Expected<ElfFile> Elf = ElfFile::parse(**File);
  if (!Elf)
    return Elf.takeError();
  Facts F = readFacts(*Elf);
  if (changesUser(Path))
    return refuse("it is set-user-id or set-group-id");
  bool IsStatic = F.Interpreter.empty() && !F.IsLoader;
  bool IsMusl = F.Interpreter.contains("ld-musl");
  if ((IsStatic || IsMusl) && F.HasSampler)
    return Injection();
  if (IsStatic || IsMusl)
    return refuse(Twine(IsStatic ? "it is linked statically" : "it uses musl") +
                  "; link it with fpchain-cc -p");
  Expected<std::string> Library = findLibrary(Elf->object());
  if (!Library)
    return Library.takeError();
  return Injection{*Library, F.NeedsSharedAsan};
}

Expected<Injection> fpchain::record::planInjection(StringRef Path) {
  return plan(Path, 0);
}
