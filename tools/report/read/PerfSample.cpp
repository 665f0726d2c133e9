// The fields of a sample, in the order that linux/perf_event.h gives them.
#include "Fields.h"
#include "PerfFile.h"

#include "llvm/ADT/bit.h"

using namespace llvm;

namespace fpchain::report {

// Newer than the oldest kernel headers that the project builds with.
constexpr uint64_t FormatLost = 1 << 4;
constexpr uint64_t BranchHasIndex = 1 << 17, BranchHasCounters = 1 << 19;

static void readCounters(Fields &F, uint64_t Format, PerfSample &S) {
  bool IsGroup = Format & PERF_FORMAT_GROUP;
  uint64_t First = F.u64();
  F.bytes(popcount(Format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
                             PERF_FORMAT_TOTAL_TIME_RUNNING)),
          8);
  for (uint64_t Left = IsGroup ? First : 1; Left && F.ok(); --Left) {
    uint64_t Value = IsGroup ? F.u64() : First;
    if (Format & PERF_FORMAT_ID)
      S.Counters.push_back({F.u64(), Value});
    if (Format & FormatLost)
      F.u64();
  }
}

static void readBranches(Fields &F, uint64_t Type, PerfSample &S) {
  uint64_t Count = F.u64();
  if (Type & BranchHasIndex)
    F.u64();
  S.Branches = F.bytes(Count, PerfSample::BranchBytes);
  if (Type & BranchHasCounters)
    F.bytes(Count, 8);
}

std::optional<PerfSample> PerfFile::decodeSample(const Record &R) const {
  std::optional<unsigned> Event = eventOf(R);
  if (!Event)
    return std::nullopt;
  const perf_event_attr &Attr = Events[*Event].Attr;
  uint64_t Type = Attr.sample_type;
  Fields F(R.Body);
  auto Skip = [&](uint64_t Words) { F.bytes(popcount(Type & Words), 8); };

  PerfSample S;
  S.Event = *Event;
  S.Period = Attr.freq ? 0 : Attr.sample_period;
  Skip(PERF_SAMPLE_IDENTIFIER);
  if (Type & PERF_SAMPLE_IP)
    S.Ip = F.u64();
  if (Type & PERF_SAMPLE_TID) {
    S.Pid = F.u32();
    S.Tid = F.u32();
  }
  if (Type & PERF_SAMPLE_TIME)
    S.TimeNs = F.u64();
  Skip(PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
       PERF_SAMPLE_CPU);
  if (Type & PERF_SAMPLE_PERIOD)
    S.Period = F.u64();
  if (Type & PERF_SAMPLE_READ)
    readCounters(F, Attr.read_format, S);
  if (Type & PERF_SAMPLE_CALLCHAIN)
    S.Chain = F.bytes(F.u64(), 8);
  if (Type & PERF_SAMPLE_RAW)
    F.bytes(F.u32());
  if (Type & PERF_SAMPLE_BRANCH_STACK)
    readBranches(F, Attr.branch_sample_type, S);
  // A kernel thread has no user's registers, and its copy has no bytes.
  if (Type & PERF_SAMPLE_REGS_USER && F.u64() != PERF_SAMPLE_REGS_ABI_NONE)
    S.Registers = F.bytes(popcount(uint64_t(Attr.sample_regs_user)), 8);
  if (Type & PERF_SAMPLE_STACK_USER)
    if (StringRef Room = F.bytes(F.u64()); !Room.empty())
      S.StackCopy = Room.take_front(F.u64());
  if (!F.ok())
    return std::nullopt;
  return S;
}

} // namespace fpchain::report
