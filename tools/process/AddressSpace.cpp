#include "process/AddressSpace.h"

#include "formats/PerfData.h"
#include "process/LiveMemory.h"

#include <algorithm>
#include <filesystem>

namespace fpchain::process {

/// Answers the unwinder's questions.
class AddressSpace::Modules final : public unwind::AddressSpace {
public:
  Modules(const process::AddressSpace &Owner,
          std::unique_ptr<unwind::Caches> Caches)
      : unwind::AddressSpace(*Caches), Owner(Owner), Caches(std::move(Caches)) {
  }

  bool view(formats::Span Wanted, formats::Bytes &Window) override {
    return Memory && Memory->view(Wanted, Window);
  }

  bool findModule(Word Pc, unwind::Module &Found) override {
    const Region *R = Owner.find(Pc);
    if (!R || !R->File)
      return false;
    auto [Entry, IsNew] = Prepared.try_emplace(R->Start);
    if (IsNew) {
      unwind::Module M{};
      M.Image = R->File->image();
      M.IsProgram = R->File == Owner.Program;
      if (M.Image.placeAt(R->Start, R->Offset)) {
        M.prepare();
        Entry->second = M;
      }
    }
    if (!Entry->second)
      return false;
    Found = *Entry->second;
    Found.Code = Found.Image.codeAt(Pc);
    return !Found.Code.empty();
  }

  bool mayBeCode(Word Pc) override { return Owner.find(Pc); }

  bool isRegistered(Word Pc) override {
    for (auto [Start, Address] : Owner.Published)
      if (unwind::isRegistered(*Owner.Machine, *this, Address, Pc))
        return true;
    return false;
  }

  unwind::Reader *Memory = nullptr;

private:
  const process::AddressSpace &Owner;
  std::unique_ptr<unwind::Caches> Caches;
  std::map<uint64_t, std::optional<unwind::Module>> Prepared;
};

AddressSpace::AddressSpace() { assume(hostAbi()); }
AddressSpace::AddressSpace(const AddressSpace &Other) { *this = Other; }
AddressSpace::~AddressSpace() = default;

AddressSpace &AddressSpace::operator=(const AddressSpace &Other) {
  if (this == &Other)
    return *this;
  KeepsSps = Other.KeepsSps;
  Regions = Other.Regions;
  Program = Other.Program;
  ProgramBias = Other.ProgramBias;
  Interpreter.reset();
  if (Other.Interpreter)
    Interpreter = Other.Interpreter->forked();
  Target = Other.Target;
  Machine = Other.Machine;
  Published = Other.Published;
  Lookup.reset();
  return *this;
}

void AddressSpace::unmap(uint64_t Start, uint64_t End) {
  auto At = Regions.lower_bound(Start);
  if (At != Regions.begin() && std::prev(At)->second.End > Start)
    --At;
  while (At != Regions.end() && At->first < End) {
    Region Old = std::move(At->second);
    At = Regions.erase(At);
    if (Old.File)
      Lookup.reset();
    if (Old.Start < Start)
      Regions.emplace(Old.Start, Old).first->second.End = Start;
    else
      Published.erase(Old.Start);
    if (Old.End > End) {
      Old.Offset += End - Old.Start;
      Old.Start = End;
      Regions.emplace(End, std::move(Old));
    }
  }
}

const Region &AddressSpace::map(const Mapping &M, ObjectFile::Pointer File) {
  unmap(M.Start, M.End);
  if (File) {
    formats::Elf Image = File->image();
    if (const unwind::Machine *Its =
            Program ? nullptr : unwind::machineFor(Image)) {
      Program = File;
      Target = abiOfMachine(Image.machine());
      Machine = Its;
      Lookup.reset();
    }
    if (Image.placeAt(M.Start, M.Offset)) {
      ProgramBias = File == Program ? Image.bias() : ProgramBias;
      if (Word Address = unwind::findPublished(Image))
        Published[M.Start] = Address;
    }
    if (!Interpreter)
      Interpreter = Python::find(M, *File, Program.get(), ProgramBias);
  }
  return Regions[M.Start] = {M, std::move(File)};
}

std::vector<uint64_t> AddressSpace::mapAll(pid_t Tid, ObjectFinder &Files) {
  std::error_code Ignored;
  std::string Name =
      std::filesystem::read_symlink(procPath(Tid, "exe"), Ignored);
  std::vector<Mapping> Mappings = readMappings(Tid);
  std::stable_partition(Mappings.begin(), Mappings.end(),
                        [&](const Mapping &M) { return M.Path == Name; });
  auto Identity = [](const Mapping &M) {
    return std::tuple(M.Start, M.End, M.Offset, M.Device, M.Inode);
  };
  std::map<uint64_t, const Mapping *> Present;
  for (const Mapping &M : Mappings)
    if (M.IsCode)
      Present[M.Start] = &M;
  for (auto Next = Regions.begin();
       Next != Regions.end() && !Present.empty();) {
    const Region &R = Next++->second;
    if (auto Now = Present.find(R.Start);
        Now == Present.end() || Identity(*Now->second) != Identity(R))
      unmap(R.Start, R.End);
  }
  std::vector<uint64_t> New;
  for (const Mapping &M : Mappings)
    if (M.IsCode && !Regions.count(M.Start))
      New.push_back(map(M, Files.find(Tid, M)).Start);
  return New;
}

const Region *AddressSpace::find(Word Address) const {
  auto After = Regions.upper_bound(Address);
  if (After == Regions.begin() || Address >= std::prev(After)->second.End)
    return nullptr;
  return &std::prev(After)->second;
}

AddressSpace::Modules &AddressSpace::modules(unwind::Reader *Memory) {
  if (!Lookup)
    Lookup =
        std::make_unique<Modules>(*this, std::make_unique<unwind::Caches>());
  Lookup->Memory = Memory;
  return *Lookup;
}

unwind::Registers AddressSpace::registersFromPerf(uint64_t Mask,
                                                  const uint64_t *Values,
                                                  unwind::Reader *Code) {
  return unwind::registersFromPerf(*Machine, modules(Code), Mask, Values);
}

unwind::Registers AddressSpace::registersOf(const RegisterSet &Set) const {
  return unwind::registersFromStatus(
      *Machine, formats::Bytes::of(Set.Bytes.data(), Set.Bytes.size()));
}

unwind::Registers AddressSpace::registersOf(const BlockedCall &Call,
                                            unwind::Reader &Code) {
  // Like perf, /proc does not tell ARM from Thumb, so this takes the same way.
  uint64_t Values[64];
  std::fill(std::begin(Values), std::end(Values), Call.Pc);
  unwind::Registers R =
      registersFromPerf(unwind::perfRegisterMask(*Machine), Values, &Code);
  R.Known = 0;
  R.set(Machine->Pc, R.Values[Machine->Pc]);
  R.set(Machine->Sp, Call.Sp);
  return R;
}

Stack AddressSpace::run(unwind::Memory Memory, const unwind::Registers &From,
                        unwind::ThreadLinks Links) {
  constexpr size_t Max = perfdata::MaxDepth;
  static thread_local std::vector<Word> Pcs(Max), Sps(Max);
  static thread_local std::vector<uint8_t> Kinds(Max);
  unwind::Trace Trace{Pcs.data(), Kinds.data(), Max};
  Trace.Sps = KeepsSps || hasPython() ? Sps.data() : nullptr;
  auto [Count, End] =
      unwind::walk(*Machine, *Lookup, Memory, From, Trace, Links);
  return {{Pcs.data(), Pcs.data() + Count},
          {Kinds.data(), Kinds.data() + Count},
          {Sps.data(), Sps.data() + (Trace.Sps ? Count : 0)},
          End};
}

Stack AddressSpace::walkCopy(const unwind::Registers &From,
                             std::string_view Copy, unwind::Reader *Code) {
  modules(Code);
  auto Bytes =
      formats::Bytes::of(Copy.data(), Copy.size(), From.Values[Machine->Sp]);
  Stack S = run(unwind::Memory(Bytes), From, {});
  // A signal handler's own stack may lie above the one that it interrupted.
  if (S.End == FPCHAIN_END_CORRUPT && S.Pcs.size() > 1 &&
      S.Kinds.back() == FPCHAIN_ENTRY_EXACT_PC)
    S.End = FPCHAIN_END_COPY_EXHAUSTED;
  return S;
}

Stack AddressSpace::walk(const unwind::Registers &From, unwind::Reader &Memory,
                         Word ThreadPointer) {
  modules(&Memory);
  unwind::ThreadLinks Links;
  for (auto [Start, Address] : Published)
    if (ThreadPointer && !Links.Fiber && !Links.Frames)
      Links = unwind::readThreadLinks(*Machine, Memory, Address, ThreadPointer);
  Stack S = run(unwind::Memory({}, &Memory), From, Links);
  if (Python *Its = python())
    Its->splice(S, Memory, ThreadPointer);
  return S;
}

Stack AddressSpace::walk(const StoppedThread &Thread, pid_t Tid) {
  LiveMemory Memory(Tid);
  return walk(Thread, Memory);
}

} // namespace fpchain::process
