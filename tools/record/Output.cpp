#include "record/Output.h"

#include "record/Console.h"

#include <elf.h>
#include <fcntl.h>
#include <fstream>
#include <sys/file.h>
#include <sys/stat.h>

namespace fpchain::record {

using Encoder = perfdata::Encoder<Output>;

Series &Output::addSeries(uint64_t Config, uint64_t Period, std::string Name) {
  perf_event_attr Attr;
  perfdata::describeCpuClock(Attr, 0);
  Attr.size = PERF_ATTR_SIZE_VER5;
  Attr.config = Config;
  Attr.freq = false;
  Attr.sample_period = Period ? Period : 1;
  if (Period)
    Attr.sample_type &= ~uint64_t(PERF_SAMPLE_PERIOD);
  AllSeries.push_back({Attr, std::move(Name), AllSeries.size() + 1});
  return AllSeries.back();
}

Series Output::total() const {
  Series Sum = AllSeries.front();
  for (const Series &S : AllSeries)
    if (S.Id != Sum.Id && S.Attr.type == PERF_TYPE_BREAKPOINT) {
      Sum.Samples += S.Samples;
      Sum.Whole += S.Whole;
      Sum.Cut += S.Cut;
      Sum.Lost += S.Lost;
    }
  return Sum;
}

template <class T> static void append(std::string &To, const T &Value) {
  To.append(reinterpret_cast<const char *>(&Value), sizeof Value);
}

/// The header, each event's id, each event's attributes, and the stamp.
std::string Output::preamble() {
  perfdata::Preamble One;
  One.describe(AllSeries.front().Attr);
  std::string Ids, Attrs;
  for (const Series &S : AllSeries) {
    Attrs.append(reinterpret_cast<const char *>(&S.Attr), S.Attr.size);
    append(Attrs, perfdata::Section{sizeof One.Header + Ids.size(), 8});
    append(Ids, S.Id);
  }
  One.Header.Attrs = {sizeof One.Header + Ids.size(), Attrs.size()};
  Data = {One.Header.Attrs.Offset + Attrs.size() + sizeof One.Stamp, 0};
  One.Header.Data = Data;
  std::string Bytes;
  append(Bytes, One.Header);
  Bytes += Ids + Attrs;
  append(Bytes, One.Stamp);
  return Bytes;
}

void Output::writeAt(uint64_t Offset, const void *From, size_t Size) {
  for (size_t Done = 0; Done < Size;) {
    ssize_t More = pwrite(*File, static_cast<const char *>(From) + Done,
                          Size - Done, Offset + Done);
    if (More <= 0)
      throw Failure("cannot write " + Path + ": " +
                    errorText(More ? errno : ENOSPC) +
                    "; make room, or choose another file with -o" +
                    (Data.Size ? ". It keeps what came before" : ""));
    Done += More;
  }
}

void Output::open(const std::string &Name, bool HasKernelFrames) {
  Path = Name;
  // The kernel's addresses are for those who could see them.
  File = Descriptor(::open(Path.c_str(),
                           O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC,
                           HasKernelFrames ? 0600 : 0666));
  if (!File)
    throw Failure("cannot write " + Path + ": " + errorText() +
                  "; choose another file with -o");
  // Many may write to a device.
  struct stat Status;
  if (!fstat(*File, &Status) && S_ISREG(Status.st_mode)) {
    if (flock(*File, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
      throw Failure("another recording is writing " + Path +
                    "; choose another file with -o");
    if (ftruncate(*File, 0))
      throw Failure("cannot write " + Path + ": " + errorText());
  }
  Saved.emplace(Path);
  for (Series &S : AllSeries) {
    S.Attr.exclude_kernel = S.Attr.exclude_callchain_kernel = !HasKernelFrames;
    if (hasIds())
      S.Attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
  }
  std::string Bytes = preamble();
  writeAt(0, Bytes.data(), Bytes.size());
  for (const Series &S : AllSeries)
    if (!S.Name.empty())
      writeName(S);
  if (HasKernelFrames)
    writeKernelMapping();
}

uint64_t *Output::reserve(size_t Words) {
  Buffer.resize(Buffer.size() + Words);
  return &Buffer[Buffer.size() - Words];
}

perfdata::Origin Output::origin(pid_t Pid, pid_t Tid, Nanoseconds Time) {
  // Times rise strictly, so that sorting by time keeps the file's order.
  LastTime = std::max(Time, LastTime + 1);
  return {uint32_t(Pid), uint32_t(Tid), LastTime};
}

perf_event_header &Output::write(const std::function<void(Encoder &)> &Encode,
                                 const Series *For) {
  size_t At = Buffer.size();
  Encoder E(*this);
  Encode(E);
  if (hasIds())
    Buffer.push_back(For ? For->Id : AllSeries.front().Id);
  auto &Header = *reinterpret_cast<perf_event_header *>(&Buffer[At]);
  Header.size = 8 * (Buffer.size() - At);
  return Header;
}

void Output::writeName(const Series &S) {
  size_t Words = 3 + S.Name.size() / 8 + 1;
  uint64_t *At = reserve(Words);
  perf_event_header Header = {perfdata::EventUpdate, 0, uint16_t(8 * Words)};
  memcpy(At, &Header, sizeof Header);
  At[1] = perfdata::UpdateOfName;
  At[2] = S.Id;
  S.Name.copy(reinterpret_cast<char *>(At + 3), S.Name.size());
}

static perfdata::BuildId encodeBuildId(std::string_view Bytes) {
  perfdata::BuildId Id = {};
  Id.Size = Bytes.copy(reinterpret_cast<char *>(Id.Bytes), sizeof Id.Bytes);
  return Id;
}

/// As perf has it: the name ends in a symbol, and the offset is its address.
void Output::writeKernelMapping() {
  std::ifstream Symbols("/proc/kallsyms");
  uint64_t Start = 0;
  std::string Kind, Symbol;
  while (Symbols >> std::hex >> Start >> Kind >> Symbol && Symbol != "_text" &&
         Symbol != "_stext")
    ;
  if (!Symbols || !Start)
    return;
  std::string Name = "[kernel.kallsyms]" + Symbol;
  perfdata::Mapping M = {Start, UINT64_MAX, Start, Name.c_str(), {}};
  std::string Notes = readFile("/sys/kernel/notes");
  formats::Notes All(formats::Bytes::of(Notes.data(), Notes.size()), 4);
  for (formats::Note N; All.next(N);)
    if (N.isNamed("GNU") && N.Type == NT_GNU_BUILD_ID)
      M.Id = encodeBuildId(textOf(N.Descriptor));
  perf_event_header &Header =
      write([&](Encoder &E) { E.mapping(origin(-1, 0, 0), M); });
  Header.misc ^= PERF_RECORD_MISC_USER ^ PERF_RECORD_MISC_KERNEL;
}

void Output::threadStarted(Process &P, pid_t Tid, pid_t ParentTid,
                           Nanoseconds Time) {
  if (ParentTid)
    write([&](Encoder &E) {
      E.task(PERF_RECORD_FORK, origin(P.Pid, Tid, Time),
             Targets.pidOf(ParentTid), ParentTid);
    });
}

void Output::threadNamed(Process &P, pid_t Tid, const std::string &Name,
                         bool ByExec, Nanoseconds Time) {
  if (ByExec)
    NamedPcs.erase(P.Pid);
  write([&](Encoder &E) {
    E.threadName(origin(P.Pid, Tid, Time), Name.c_str(), ByExec);
  });
}

void Output::threadExited(Process &P, pid_t Tid, Nanoseconds Time) {
  if (P.Threads.size() == 1)
    NamedPcs.erase(P.Pid);
  // Readers take the first thread's exit for that of its process.
  if (P.Threads.size() > 1 && Tid == P.Pid)
    return;
  write([&](Encoder &E) {
    E.task(PERF_RECORD_EXIT, origin(P.Pid, Tid, Time), P.Pid, P.Pid);
  });
}

void Output::mapped(Process &P, const Region &R, Nanoseconds Time) {
  std::string Name = R.Path.empty() ? "//anon" : Saved->nameFor(R);
  perfdata::Mapping M = {R.Start, R.End, R.Offset, Name.c_str(), {}};
  if (R.File)
    M.Id = encodeBuildId(R.File->buildId());
  write([&](Encoder &E) { E.mapping(origin(P.Pid, P.Pid, Time), M); });
  if (std::string Text = P.Space.pythonWarning();
      !Text.empty() && Warned.insert(Text).second)
    warn(Text);
}

void Output::writePythonNames(const Process &P, const Stack &User,
                              Nanoseconds Time) {
  std::unordered_set<Word> &Named = NamedPcs[P.Pid];
  for (Word Pc : User.Pcs) {
    if (!perfdata::isPythonAddress(Pc) || !Named.insert(Pc).second)
      continue;
    base::Path Name;
    if (const PythonSite *Site = P.Space.pythonSiteAt(Pc))
      write([&](Encoder &E) {
        E.mapping(origin(P.Pid, P.Pid, Time),
                  python::describeFrame(Pc, Site->Function.c_str(),
                                        Site->File.c_str(), Site->Line, Name));
      });
  }
}

static uint16_t verdictOf(const Stack &S) {
  switch (S.End) {
  case FPCHAIN_END_COMPLETE:
    return perfdata::StackWhole;
  case FPCHAIN_END_BUFFER_FULL:
    return perfdata::StackCut;
  case FPCHAIN_END_COPY_EXHAUSTED:
    return perfdata::StackCut | perfdata::CopyEnded;
  default:
    return perfdata::StackBroken;
  }
}

void Output::sample(Series &To, const Process &P, pid_t Tid, Nanoseconds Time,
                    const Stack &User, const std::vector<uint64_t> &KernelPcs,
                    uint64_t Weight) {
  if (P.Space.hasPython())
    writePythonNames(P, User, Time);
  perfdata::Origin From = origin(P.Pid, Tid, Time);
  bool InKernel = !KernelPcs.empty();
  // A record has room for this many beside the deepest user stack.
  size_t KernelDepth = std::min<size_t>(KernelPcs.size(), 160);
  uint16_t Misc = verdictOf(User) |
                  (InKernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);

  size_t At = Buffer.size();
  Buffer.push_back(0);
  if (hasIds())
    Buffer.push_back(To.Id);
  Buffer.push_back(InKernel           ? KernelPcs[0]
                   : User.Pcs.empty() ? 0
                                      : User.Pcs[0]);
  Buffer.push_back(From.Pid | uint64_t(From.Tid) << 32);
  Buffer.push_back(From.Time);
  if (To.Attr.sample_type & PERF_SAMPLE_PERIOD)
    Buffer.push_back(Weight);
  // A chain with no marker is the user's.
  Buffer.push_back((InKernel ? KernelDepth + 2 : 0) + User.Pcs.size());
  if (InKernel) {
    Buffer.push_back(PERF_CONTEXT_KERNEL);
    Buffer.insert(Buffer.end(), &KernelPcs[0], &KernelPcs[0] + KernelDepth);
    Buffer.push_back(PERF_CONTEXT_USER);
  }
  // Every entry but the first reads as a return address.
  for (size_t I = 0; I < User.Pcs.size(); ++I) {
    bool IsReturn = fpchain_is_return_address(User.Kinds[I]);
    Buffer.push_back(uint64_t(User.Pcs[I]) + (I && !IsReturn));
    if (User.Kinds[I] == FPCHAIN_ENTRY_TRUSTED)
      Misc |= perfdata::OnTrust;
  }
  perf_event_header Header = {PERF_RECORD_SAMPLE, Misc,
                              uint16_t(8 * (Buffer.size() - At))};
  memcpy(&Buffer[At], &Header, sizeof Header);

  Trailer.LastSampleTime = From.Time;
  if (!Trailer.FirstSampleTime)
    Trailer.FirstSampleTime = From.Time;
  ++To.Samples;
  To.Whole += User.isWhole();
  To.Cut += bool(Misc & perfdata::StackCut);
  To.Weight += Weight ? Weight : To.Attr.sample_period;
  Saved->notice(P, User);
}

void Output::flush() {
  for (Series &S : AllSeries)
    if (uint64_t More = S.Lost - std::exchange(S.LostInFile, S.Lost))
      write([&](Encoder &E) { E.lostSamples(origin(0, 0, 0), More); }, &S);
  if (Buffer.empty())
    return;
  Encoder(*this).finishRound();
  writeAt(Data.Offset + Data.Size, Buffer.data(), 8 * Buffer.size());
  Data.Size += 8 * Buffer.size();
  Buffer.clear();
  writeAt(offsetof(perfdata::FileHeader, Data), &Data, sizeof Data);
}

void Output::close() {
  flush();
  // Only now, since records would overwrite it.
  if (Trailer.FirstSampleTime) {
    Trailer.placeAt(Data.Offset + Data.Size);
    writeAt(Data.Offset + Data.Size, &Trailer, sizeof Trailer);
    writeAt(offsetof(perfdata::FileHeader, Features), &Trailer.Feature,
            sizeof Trailer.Feature);
  }
  Saved->finish();
}

} // namespace fpchain::record
