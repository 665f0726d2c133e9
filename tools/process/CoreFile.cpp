#include "process/CoreFile.h"

#include <algorithm>
#include <elf.h>

namespace fpchain::process {

Word CoreFile::readWord(formats::Cursor &From) const {
  return Core->image().is64() ? From.read<uint64_t>() : From.read<uint32_t>();
}

void CoreFile::readFileList(formats::Bytes List) {
  formats::Cursor From(List);
  Word Count = readWord(From), PageBytes = readWord(From);
  std::vector<Mapping> Listed;
  while (Listed.size() < Count && From.ok()) {
    Mapping &M = Listed.emplace_back();
    M.Start = readWord(From);
    M.End = readWord(From);
    M.Offset = uint64_t(readWord(From)) * PageBytes;
  }
  for (Mapping &M : Listed) {
    while (char Letter = From.byte())
      M.Path += Letter;
    if (From.ok() && M.Start < M.End)
      Files.push_back(M);
  }
}

void CoreFile::readNote(const formats::Note &N) {
  std::string_view Bytes = textOf(N.Descriptor);
  bool Is64 = Core->image().is64();
  if (N.isNamed("LINUX") && N.Type == Target->ThreadPointerNote &&
      !Threads.empty())
    Threads.back().ThreadPointer =
        Target->ThreadPointer(Threads.back().Set, Bytes);
  if (!N.isNamed("CORE"))
    return;
  switch (N.Type) {
  case NT_PRSTATUS: { // struct elf_prstatus
    size_t SignalAt = 12, TidAt = Is64 ? 32 : 24, RegistersAt = Is64 ? 112 : 72;
    if (Bytes.size() < RegistersAt + Target->SetBytes)
      return;
    if (Threads.empty())
      Signal = uint8_t(Bytes[SignalAt]);
    Thread &T = Threads.emplace_back();
    memcpy(&T.Tid, &Bytes[TidAt], sizeof T.Tid);
    T.Set.Bytes = Bytes.substr(RegistersAt, Target->SetBytes);
    T.ThreadPointer = Target->ThreadPointer(T.Set, {});
    return;
  }
  case NT_PRPSINFO: { // it ends in four ids, the name and the arguments
    constexpr size_t NameBytes = 16, FromName = NameBytes + 80,
                     FromPid = FromName + 4 * sizeof Pid;
    if (Bytes.size() < FromPid)
      return;
    memcpy(&Pid, &Bytes[Bytes.size() - FromPid], sizeof Pid);
    Name = Bytes.substr(Bytes.size() - FromName, NameBytes);
    Name.resize(strlen(Name.c_str()));
    return;
  }
  case NT_AUXV:
    for (formats::Cursor From(N.Descriptor); From.ok();) {
      Word Key = readWord(From), Value = readWord(From);
      Entry = Key == AT_ENTRY ? Value : Entry;
      Vdso = Key == AT_SYSINFO_EHDR ? Value : Vdso;
    }
    return;
  case NT_FILE:
    return readFileList(N.Descriptor);
  default:
    return;
  }
}

bool CoreFile::view(formats::Span Wanted, formats::Bytes &Window) {
  auto After = Memory.upper_bound(Wanted.Begin);
  if (After == Memory.begin() ||
      !std::prev(After)->second.contains(Wanted.Begin, Wanted.size()))
    return false;
  Window = std::prev(After)->second;
  return true;
}

/// A core file holds the first page of each ELF file, and so its build id.
/// Tables and names from another build would be wrong.
ObjectFile::Pointer CoreFile::findFile(const Mapping &M,
                                       const std::string &Sysroot) {
  auto [Entry, IsNew] = Opened.try_emplace(M.Path);
  if (!IsNew)
    return Entry->second;
  formats::Elf Dumped;
  auto Head = Memory.find(M.Start);
  bool WasElf = !M.Offset && Head != Memory.end() &&
                Dumped.openFile(Head->second.data(), Head->second.size());
  std::string_view Id = WasElf ? textOf(Dumped.buildId()) : "";

  std::string Path = withoutDeletedMark(M.Path);
  const char *Problem = " is missing";
  for (const std::string &Candidate : {Sysroot + Path, Path})
    if (ObjectFile::Pointer File = ObjectFile::open(Candidate)) {
      if (File->image().machine() == Target->ElfMachine &&
          (Id.empty() || File->buildId() == Id))
        return Entry->second = File;
      Problem = " is another build than the process ran";
    }
  if (WasElf)
    Warnings.push_back(Path + Problem +
                       "; give --sysroot a folder that holds the right one");
  return nullptr;
}

static bool holdsCode(const formats::Elf &Image, Word FirstPage,
                      const Mapping &M) {
  std::optional<Word> Bias;
  for (unsigned I = 0; I < Image.segmentCount(); ++I) {
    formats::Segment S = Image.segment(I);
    if (S.Type != PT_LOAD)
      continue;
    Bias = Bias.value_or(FirstPage - (S.Address - S.Offset));
    Word Start = *Bias + S.Address;
    if (S.Flags & PF_X && Start < M.End && M.Start < Start + S.FileBytes)
      return true;
  }
  return false;
}

void CoreFile::mapCode(const std::string &Sysroot) {
  const formats::Elf &Image = Core->image();
  std::vector<Region> Regions;
  for (unsigned I = 0; I < Image.segmentCount(); ++I)
    if (formats::Segment S = Image.segment(I);
        S.Type == PT_LOAD && S.Flags & PF_X &&
        S.Address + S.MemoryBytes > S.Address) {
      Region &R = Regions.emplace_back();
      R.Start = S.Address;
      R.End = S.Address + S.MemoryBytes;
      if (R.Start == Vdso) {
        R.Path = "[vdso]";
        R.File = ObjectFile::fromBytes(std::string(textOf(Memory[Vdso])));
      }
    }
  // gdb writes no segment for code that has not changed, so a file's own
  // headers tell which of its mappings are code.
  std::map<std::string, Word> FirstPages;
  for (const Mapping &M : Files) {
    Region R{M, findFile(M, Sysroot)};
    Word FirstPage = FirstPages.try_emplace(M.Path, M.Start).first->second;
    auto Segment =
        std::find_if(Regions.begin(), Regions.end(),
                     [&](const Region &S) { return S.Start == M.Start; });
    if (Segment != Regions.end())
      *Segment = R;
    else if (R.File && holdsCode(R.File->image(), FirstPage, M))
      Regions.push_back(R);
  }
  if (Files.empty())
    Warnings.emplace_back("the core file does not list the process's files, "
                          "so it has no names or unwind tables; use gdb");
  std::stable_partition(Regions.begin(), Regions.end(), [&](const Region &R) {
    return R.Start <= Entry && Entry < R.End;
  });
  for (const Region &R : Regions)
    Space.map(R, R.File);
}

CoreFile::CoreFile(const std::string &Path, const std::string &Sysroot)
    : Core(ObjectFile::open(Path)) {
  if (access(Path.c_str(), R_OK))
    throw Failure("cannot read " + Path + ": " + errorText());
  if (!Core || Core->image().type() != ET_CORE)
    throw Failure(Path + " is not a core file, or its header is damaged; " +
                  "if it is compressed, unpack it first");
  const formats::Elf &Image = Core->image();
  Target = abiOfMachine(Image.machine());
  if (!Target)
    throw Failure(Path + " is a core file of an architecture that fpchain " +
                  "does not support; use gdb");

  std::string_view Bytes = Core->bytes();
  bool IsCutShort = false;
  for (unsigned I = 0; I < Image.segmentCount(); ++I) {
    formats::Segment S = Image.segment(I);
    std::string_view Contents =
        Bytes.substr(std::min<uint64_t>(S.Offset, Bytes.size()), S.FileBytes);
    IsCutShort |= Contents.size() < S.FileBytes;
    auto Placed =
        formats::Bytes::of(Contents.data(), Contents.size(), S.Address);
    if (S.Type == PT_LOAD && Placed.Begin < Placed.End)
      Memory[S.Address] = Placed;
    formats::Note N;
    if (S.Type == PT_NOTE)
      for (formats::Notes All(Placed, 4); All.next(N);)
        readNote(N);
  }
  std::string Remedy = "; check `ulimit -c` and the free space, and dump again";
  if (Threads.empty())
    throw Failure(Path + (IsCutShort ? " is truncated" : " is damaged") +
                  ": it holds no thread's registers" + Remedy);
  Space.assume(*Target);
  if (IsCutShort) {
    auto HasStack = [&](const Thread &T) {
      Word Sp = Space.registersOf(T.Set).Values[Space.machine().Sp];
      formats::Bytes Window;
      return view({Sp, Sp + 1}, Window);
    };
    if (std::none_of(Threads.begin(), Threads.end(), HasStack))
      throw Failure(Path + " is truncated: it holds no stack" + Remedy);
    Warnings.push_back(Path + " is truncated, so stacks may end early" +
                       Remedy);
  }
  mapCode(Sysroot);
}

} // namespace fpchain::process
