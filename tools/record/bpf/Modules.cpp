#include "record/bpf/Modules.h"

#include "unwind/Install.h"

#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <sstream>
#include <sys/wait.h>

namespace fpchain::record::bpf {

Module::Module(Program &Kernel, const ObjectFile::Pointer &File,
               std::string Name)
    : Name(std::move(Name)), Kernel(Kernel), File(File) {
  constexpr size_t SmallBytes = 1 << 20;
  Building =
      std::async(File->bytes().size() < SmallBytes ? std::launch::deferred
                                                   : std::launch::async,
                 [File] { return buildTable(*File); });
}

BpfRule Module::stored(BpfRule Rule, const ComplexRules &Complex) {
  return Rule.Is.Kind == BpfComplex ? Kernel.store(Complex[Rule.Is.Offset])
                                    : Rule;
}

bool Module::poll(bool Waits) {
  if (!Building.valid())
    return true;
  if (!Waits &&
      Building.wait_for(std::chrono::seconds(0)) == std::future_status::timeout)
    return false;
  Table Built = Building.get();
  for (Entry &Row : Built.Rows) {
    BpfRule Rule;
    Rule.Bits = Row.Value;
    Row.Value = stored(Rule, Built.Complex).Bits;
  }
  Rows = Built.Rows.size();
  RowsWithoutChain = std::max(Built.RowsWithoutChain, Rows);
  Root = Kernel.store(Built.Rows).Root;
  return true;
}

unwind::Module &Module::prepared() {
  return Prepared ? *Prepared : Prepared.emplace(moduleOf(*File));
}

Module::Lesson Module::learn(uint64_t Offset, bool IsExact) {
  if (auto Known = Lessons.find(bpfKeyOf(Offset, IsExact));
      Known != Lessons.end())
    return Known->second;
  // The next interrupt will come at another instruction of the same loop.
  uint64_t Reach = IsExact ? 256 : 1, First = Offset / Reach * Reach;
  for (uint64_t Each = First; Each < First + Reach; ++Each) {
    if (Each != Offset && Each % hostTarget().InstructionAlignment)
      continue;
    formats::FrameRules Rules(hostTarget().M);
    ComplexRules Complex;
    Word Pc = 0;
    unwind::Rule Found = describeOffset(prepared(), Each, IsExact, Rules, Pc);
    BpfRule Rule = stored(encode(Found, Rules, Pc, Complex), Complex);
    uint64_t Key = bpfKeyOf(Each, IsExact);
    // Without a lesson, the walker follows the chain, only more slowly.
    if (Lessons.insert({Key, {Found.kind(), Rule}}).second && Root &&
        (Rule.Is.Kind != BpfUndescribed || !IsExact))
      Kernel.store({Root, Key}, Rule);
  }
  return Lessons.at(bpfKeyOf(Offset, IsExact));
}

void Module::learnFrameSize(uint64_t Offset) {
  constexpr Word MaxFrameBytes = 1 << 22;
  uint64_t Key = bpfKeyOf(Offset, false) | BPF_WITHOUT_FP;
  auto [Kind, Rule] = learn(Offset, false);
  if (Rule.Is.Kind != BpfFromFp || !Lessons.insert({Key, {Kind, Rule}}).second)
    return;
  formats::FrameRules Rules(hostTarget().M);
  Word Pc = 0, Distance;
  describeOffset(prepared(), Offset, false, Rules, Pc);
  if (!unwind::findFpAboveSp(hostTarget().M, prepared(), {Pc, false},
                             Distance) ||
      Distance > MaxFrameBytes)
    return;
  Rule.Is.Offset += Distance;
  Kernel.store({Root, Key}, Rule);
}

/// patchelf moves a file's code, and leaves its build id.
static std::string identityOf(const ObjectFile &File) {
  if (File.buildId().empty()) {
    auto [Device, Inode, Size, Time] = File.identity();
    uint64_t Words[] = {Device, Inode, Size, Time,
                        Size ? 0 : formats::addressOf(&File)};
    return {reinterpret_cast<const char *>(Words), sizeof Words};
  }
  std::string Identity(File.buildId());
  for (unsigned I = 0; I < File.image().segmentCount(); ++I)
    if (formats::Segment S = File.image().segment(I); S.Flags & PF_X)
      Identity += ' ' + std::to_string(S.Offset);
  return Identity;
}

Module &Modules::of(const ObjectFile::Pointer &File, const std::string &Path) {
  return ByIdentity.try_emplace(identityOf(*File), Kernel, File, Path)
      .first->second;
}

/// What the program's loader says it would load. It runs none of their code.
static std::vector<std::string> librariesOf(const ObjectFile &Program,
                                            const std::string &Path) {
  std::string Loader(textOf(Program.image().contents(PT_INTERP)));
  std::string Operand = Path.front() == '/' ? Path : "./" + Path;
  int Ends[2];
  if (Loader.empty() || pipe2(Ends, O_CLOEXEC))
    return {};
  Descriptor From(Ends[0]), To(Ends[1]);
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, *To, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&Actions, *To, STDERR_FILENO);
  char List[] = "--list";
  char *Arguments[] = {Loader.data(), List, Operand.data(), nullptr};
  pid_t Pid;
  // Another kind of loader might run the program.
  bool HasStarted =
      Loader.find("/ld-") != Loader.npos &&
      !posix_spawn(&Pid, Arguments[0], &Actions, nullptr, Arguments, environ);
  posix_spawn_file_actions_destroy(&Actions);
  if (!HasStarted)
    return {};
  To = Descriptor();
  std::string Text;
  char Chunk[4096];
  for (ssize_t Size; (Size = read(*From, Chunk, sizeof Chunk)) > 0;)
    Text.append(Chunk, Size);
  waitpid(Pid, nullptr, 0);

  // A line is "NAME => PATH (ADDRESS)", or lacks the name.
  std::vector<std::string> Paths;
  std::istringstream Lines(Text);
  for (std::string Line; std::getline(Lines, Line);) {
    size_t Arrow = Line.find(" => "), End = Line.rfind(" (0x");
    size_t Begin = Arrow == Line.npos ? 1 : Arrow + strlen(" => ");
    if (End != Line.npos && Begin < End)
      Paths.push_back(Line.substr(Begin, End - Begin));
  }
  return Paths;
}

void Modules::prepareFor(const std::string &Path) {
  // A script's interpreter most likely has the shell's C library.
  std::string Program = ObjectFile::open(Path) ? Path : "/bin/sh";
  std::vector<std::string> Paths;
  if (ObjectFile::Pointer File = ObjectFile::open(Program))
    Paths = librariesOf(*File, Program);
  Paths.push_back(Path);
  for (const std::string &Each : Paths)
    if (ObjectFile::Pointer File = ObjectFile::open(Each))
      of(File, Each);
  for (const Mapping &M : readMappings(getpid()))
    if (M.Path == "[vdso]")
      if (ObjectFile::Pointer File = ObjectFinder().find(getpid(), M))
        of(File, M.Path);
  for (auto &[Identity, Each] : ByIdentity)
    Each.poll(/*Waits=*/true);
}

} // namespace fpchain::record::bpf
