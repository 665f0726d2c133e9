#include "record/probe/Traps.h"

#include "record/probe/Puppet.h"

#include <algorithm>
#include <fcntl.h>

namespace fpchain::record {

static const Word PageBytes = getpagesize();

Traps::Traps(pid_t Pid, const Isa &Set)
    : Pid(Pid), Set(Set),
      Memory(open(procPath(Pid, "mem").c_str(), O_RDWR | O_CLOEXEC)) {}

std::string Traps::read(Word Address, size_t Size) const {
  std::string Bytes(Size, 0);
  Bytes.resize(
      std::max<ssize_t>(pread(*Memory, Bytes.data(), Size, Address), 0));
  return Bytes;
}

bool Traps::write(Word Address, std::string_view Bytes) const {
  return pwrite(*Memory, Bytes.data(), Bytes.size(), Address) ==
         ssize_t(Bytes.size());
}

std::string Traps::inherit(const Traps &Parent, pid_t Tid,
                           const AddressSpace &Space) {
  if (!Memory) {
    // Dropping a private page brings the file's back.
    for (const auto &[Address, T] : Parent.All)
      call(Tid, Space, Set.Madvise,
           {Address / PageBytes * PageBytes, PageBytes, MADV_DONTNEED});
    return "a child process is not dumpable; run as root";
  }
  for (const auto &[Address, T] : Parent.All)
    if (read(Address, Set.Trap.size()) == Set.Trap)
      All[Address] = {T.Code, repairCode(Pid, Address, Set.Trap, T.Code)};
  // The one thread is in no buffer, so each can be written anew.
  for (auto [Page, Used] : Parent.Pages)
    if (Used && read(Page, Used) == Parent.read(Page, Used))
      Pages[Page] = 0;
  return {};
}

std::string Traps::set(const Place &At) {
  if (auto Old = All.find(At.Address); Old != All.end() && Old->second.Listed)
    return {};
  std::string_view Code = At.code();
  if (std::string Why = Set.WhyUnmovable(Code); !Why.empty())
    return "its first instruction " + Why + ", and cannot be moved";
  std::string Now = read(At.Address, Set.Trap.size());
  if (Now.empty())
    return "the process is not dumpable; run as root";
  if (Now != Code.substr(0, Now.size()))
    return "its code has been patched, as by another probe";
  Trap &T = All[At.Address] = {std::string(Code),
                               repairCode(Pid, At.Address, Set.Trap, Code)};
  if (write(At.Address, Set.Trap))
    return {};
  T.Listed.reset();
  return "its code cannot be written (" + errorText() + ")";
}

bool Traps::holdsCode(const Place &At) const {
  std::string_view Code = At.code();
  std::string Now = read(At.Address, Code.size());
  size_t Step = Set.Trap.size();
  for (size_t I = 0; I < Now.size(); I += Step)
    if (std::string Piece = Now.substr(I, Step);
        Piece != Code.substr(I, Step) && Piece != Set.Trap)
      return false;
  return Now.find_first_not_of(Set.Trap) != std::string::npos;
}

bool Traps::adopt(const Place &At) {
  if (has(At.Address) || read(At.Address, Set.Trap.size()) != Set.Trap ||
      !Set.WhyUnmovable(At.code()).empty())
    return false;
  All[At.Address] = {std::string(At.code()),
                     repairCode(Pid, At.Address, Set.Trap, At.code())};
  return true;
}

void Traps::remove(Word Address, Trap &T) {
  if (T.Listed && read(Address, Set.Trap.size()) == Set.Trap)
    write(Address, T.Code.substr(0, Set.Trap.size()));
  T.Listed.reset();
}

void Traps::removeAll() {
  for (auto &[Address, T] : All)
    remove(Address, T);
}

/// Borrows an instruction that the program has, since a write to its code could
/// be met by another thread.
int64_t Traps::call(pid_t Tid, const AddressSpace &Space, long Number,
                    const CallArguments &Arguments) const {
  // The vDSO and the loader are last, and are never unmapped.
  for (auto R = Space.regions().rbegin(); R != Space.regions().rend(); ++R) {
    const Region &In = R->second;
    if (!In.File || In.Offset >= In.File->bytes().size())
      continue;
    std::string_view Code =
        In.File->bytes().substr(In.Offset, In.End - In.Start);
    for (size_t At = 0; (At = Code.find(Set.SystemCall, At)) != Code.npos; ++At)
      if (Word Gate = In.Start + At;
          Gate % Set.Trap.size() == 0 && !has(Gate) && !has(Gate + 1))
        return Puppet(Tid, Set).call(Gate, Number, Arguments);
  }
  return -ENOSYS;
}

/// The top page of each gap, nearest first. A heap grows from the bottom of its
/// gap, and the main stack into the top of its own.
static std::vector<Word> freePages(pid_t Tid, Word Near) {
  std::vector<Word> Free;
  uint64_t End = 1 << 20;
  for (const Mapping &M : readMappings(Tid)) {
    if (M.Path == "[stack]")
      break;
    if (M.Start >= End + PageBytes)
      Free.push_back(M.Start - PageBytes);
    End = M.End + (M.Path == "[heap]" ? 16ULL << 30 : 0);
  }
  auto Distance = [&](Word A) { return A > Near ? A - Near : Near - A; };
  std::sort(Free.begin(), Free.end(),
            [&](Word A, Word B) { return Distance(A) < Distance(B); });
  return Free;
}

std::string Traps::mapPage(pid_t Tid, const AddressSpace &Space, Word Near) {
  int64_t Result = -EEXIST;
  // Another thread may take a page first. The last try is for any page.
  std::vector<Word> Tries = freePages(Tid, Near);
  Tries.resize(std::min<size_t>(Tries.size(), 4));
  Tries.push_back(0);
  for (auto At = Tries.begin(); At != Tries.end() && Result == -EEXIST; ++At)
    Result = call(Tid, Space, Set.Mmap,
                  {*At, PageBytes, PROT_READ | PROT_EXEC,
                   uint64_t(MAP_PRIVATE | MAP_ANONYMOUS |
                            (*At ? MAP_FIXED_NOREPLACE : 0)),
                   uint64_t(-1), 0});
  if (Result < 0)
    return "the program cannot map a buffer (" + errorText(-Result) + ")";
  Pages[Result] = 0;
  return {};
}

std::string Traps::fillBuffer(pid_t Tid, const AddressSpace &Space,
                              Word Address, Trap &T) {
  for (bool IsLastTry : {false, true}) {
    if (IsLastTry)
      if (std::string Why = mapPage(Tid, Space, Address); !Why.empty())
        return Why;
    for (auto &[Page, Used] : Pages) {
      std::optional<Relocated> Copy =
          Set.Relocate(T.Code, Address, Page + Used);
      if (Used == PageBytes || !Copy)
        continue;
      if (Copy->Points.back().PushedBytes && Set.HasShadowStack(Tid))
        return "it begins with a call, and the program has a shadow stack";
      if (!write(Page + Used, Copy->Code))
        return "its buffer cannot be written (" + errorText() + ")";
      T.Buffer = Page + Used;
      Used += BufferBytes;
      for (const Relocated::Point &P : Copy->Points)
        Points[T.Buffer + P.Offset] = P;
      return {};
    }
  }
  return "there is no room for a buffer near it";
}

std::string Traps::pass(pid_t Tid, RegisterSet &Registers,
                        const AddressSpace &Space) {
  Word Address = Set.pcOf(Registers);
  Trap &T = All.at(Address);
  if (!T.Listed || Set.Emulate(T.Code, Registers, Tid))
    return {};
  std::string Why = T.Buffer ? "" : fillBuffer(Tid, Space, Address, T);
  if (T.Buffer)
    Set.Jump(Registers, T.Buffer);
  else
    remove(Address, T);
  return Why;
}

std::optional<Relocated::Point> Traps::pointAt(Word Pc) const {
  auto Found = Points.find(Pc);
  return Found == Points.end() ? std::nullopt : std::optional(Found->second);
}

bool Traps::leaveBuffer(RegisterSet &Registers) const {
  std::optional<Relocated::Point> At = pointAt(Set.pcOf(Registers));
  if (!At)
    return false;
  Set.Jump(Registers, At->Pc);
  Registers.set<uint64_t>(Set.Sp, Set.spOf(Registers) + At->PushedBytes);
  return true;
}

void Traps::unmapBuffers(pid_t Tid, const AddressSpace &Space) {
  for (auto [Page, Used] : std::exchange(Pages, {}))
    call(Tid, Space, Set.Munmap, {Page, PageBytes});
}

} // namespace fpchain::record
