#include "record/bpf/Follower.h"

#include "process/LiveMemory.h"

#include <algorithm>

namespace fpchain::record::bpf {

Follower::Follower(Process &P, Modules &Tables, const Follower *Parent)
    : P(P), Tables(Tables) {
  if (Parent)
    Places = Parent->Places;
}

void Follower::mapped(const Region &R) {
  Places.erase(Places.lower_bound(R.Start), Places.lower_bound(R.End));
  IsChanged = true;
}

std::vector<Entry> Follower::listRegions(uint32_t NewVersion, bool Waits) {
  std::vector<Entry> All = {{0, BpfNoCode}};
  if (&P.Space.machine() != &hostTarget().M)
    return All;
  for (const auto &[Start, R] : P.Space.regions()) {
    uint64_t Root = BpfNoFile;
    if (R.File) {
      auto Known = Places.find(Start);
      Module &Its = Known != Places.end() ? *Known->second.Table
                                          : Tables.of(R.File, R.Path);
      if (Its.poll(Waits))
        Places.insert({Start, {&Its, NewVersion}});
      else
        Awaited.insert(&Its);
      Root = Its.root();
    }
    // The kernel's [vsyscall] page is beyond the keys.
    if (R.End >= BPF_NO_KEY)
      break;
    if (All.back().Key == Start)
      All.pop_back();
    uint64_t Offset = R.File ? R.Offset >> BpfOffsetShift : 0;
    All.push_back({Start, Offset << BpfRootBits | Root});
    All.push_back({R.End, BpfNoCode});
  }
  return All;
}

Tree Follower::update(Program &Kernel, uint32_t &LastVersion, bool Waits) {
  if (!IsChanged && std::none_of(Awaited.begin(), Awaited.end(),
                                 [&](Module *M) { return M->poll(Waits); }))
    return {};
  IsChanged = false;
  Awaited.clear();
  Version = ++LastVersion;
  Serial = Serial ? Serial : Version;
  Tree Old = std::exchange(Regions, Kernel.store(listRegions(Version, Waits)));

  BpfProcess New = {};
  New.Version = Version;
  New.Serial = Serial;
  New.Regions = Regions.Root;
  if (&P.Space.machine() == &hostTarget().M)
    New.Published = P.Space.published();
  if (const Python *Its = P.Space.python()) {
    const python::Interpreter &Facts = Its->interpreter();
    New.PythonRuntime = Facts.Runtime;
    New.PythonCodeType = Facts.CodeType;
    New.PythonBegin = Facts.Code.Begin;
    New.PythonBytes = Facts.Code.size();
    New.PythonImageBytes = Its->staticDataEnd() - Facts.Code.Begin;
    New.Python = Facts.Layout;
  }
  Kernel.store(P.Pid, New);
  return Old;
}

static std::string decode(const BpfText &Text) {
  python::String Decoded;
  python::decodeString(formats::Bytes::of(Text.Data, Text.Bytes), Text.Width,
                       Decoded);
  return Decoded.str();
}

/// The rest of a long one is read from the process, unless it has been freed.
static std::string lineTableOf(const BpfCode &Sent, pid_t Tid) {
  if (Sent.TableBytes <= sizeof Sent.LineTable)
    return {Sent.LineTable, Sent.TableBytes};
  std::string Start(Sent.LineTable, sizeof Sent.LineTable);
  std::string Whole =
      readMemory(Tid, Sent.TableAddress,
                 std::min<size_t>(Sent.TableBytes, PythonMaxTableBytes));
  return Whole.compare(0, Start.size(), Start) ? Start : Whole;
}

void Follower::addCode(const BpfCode &Sent) {
  Code &New = Codes[Sent.Id];
  New.Unread = Sent.Unread;
  if (!Sent.Unread)
    New = {decode(Sent.Function), decode(Sent.File),
           lineTableOf(Sent, P.anyThread()), Sent.FirstLine, 0};
}

/// 0 if its name is lost.
Word Follower::pythonPc(uint64_t Place) {
  Word &Pc = PythonPcs[Place];
  if (Pc)
    return Pc;
  auto Found = Codes.find(Place >> BpfInstructionBits);
  Python *Names = P.Space.python();
  if (Found == Codes.end() || !Names)
    return 0;
  const Code &C = Found->second;
  uint32_t Instruction = Place % (1 << BpfInstructionBits);
  if (LiveMemory Memory(P.anyThread()); C.Unread)
    return Pc = Names->pcOfStatic(Memory, C.Unread, Instruction);
  auto Table = formats::Bytes::of(C.LineTable.data(), C.LineTable.size());
  return Pc = Names->pcOf({C.Function, C.File,
                           python::findLine(Table, C.FirstLine, Instruction)});
}

/// Drops the native frames after the one at \p Index. A stack that is not
/// whole keeps the rest of its Python frames.
static void endAt(Stack &S, size_t Index, fpchain_end Why) {
  size_t Kept = Index + 1;
  for (size_t I = Kept; I < S.Pcs.size() && Why != FPCHAIN_END_COMPLETE; ++I)
    if (perfdata::isPythonAddress(S.Pcs[I])) {
      S.Kinds[Kept] = S.Kinds[I];
      S.Pcs[Kept++] = S.Pcs[I];
    }
  S.Pcs.resize(Kept);
  S.Kinds.resize(Kept);
  S.End = Why;
}

static int64_t heightOf(uint64_t Entry) {
  return Entry >> BpfHeightShift & BpfByFrameSize;
}

/// Whether a rule reads the very record that the walker followed on trust.
static bool findsRecord(BpfRule R, uint64_t Entry) {
  int64_t Height = heightOf(Entry);
  int64_t ToReturn = R.Is.Offset / 8 - int64_t(R.Is.ReturnSlot);
  // On x86-64 the walker takes a record for the end of its frame.
  return R.Is.FpSlot == R.Is.ReturnSlot + 1 &&
         (R.Is.ReturnSlot == 1 || hostTarget().IsAArch64) &&
         (R.Is.Kind == BpfFromFp
              ? ToReturn == 1
              : R.Is.Kind == BpfFromSp && Height && ToReturn == Height);
}

/// Holds the walker's guesses, and any step that it took with an old version,
/// against what we know.
void Follower::check(Stack &S, const BpfStack &Walked, bool IsOld) {
  auto NextNative = [&](size_t I) {
    while (I < S.Pcs.size() && S.Kinds[I] == FPCHAIN_ENTRY_INTERPRETED)
      ++I;
    return I;
  };
  for (size_t I = 0, Last = 0, Next; I < S.Pcs.size(); Last = I, I = Next) {
    Next = NextNative(I + 1);
    bool IsGuess = Next < S.Pcs.size() ? S.Kinds[Next] == FPCHAIN_ENTRY_TRUSTED
                                       : S.End == FPCHAIN_END_UNKNOWN_CODE;
    if (!IsOld && !IsGuess)
      continue;
    bool IsExact = S.Kinds[I] == FPCHAIN_ENTRY_EXACT_PC;
    const Region *R = P.Space.find(S.Pcs[I] - !IsExact);
    if (!R)
      return endAt(S, S.Kinds[I] == FPCHAIN_ENTRY_TRUSTED ? Last : I,
                   FPCHAIN_END_UNKNOWN_CODE);
    if (!R->File)
      continue;
    auto Place = Places.find(R->Start);
    if (Place == Places.end() || Place->second.Since > Walked.Version)
      return endAt(S, I, FPCHAIN_END_UNKNOWN_CODE);
    if (!IsGuess)
      continue;
    Module &Table = *Place->second.Table;
    uint64_t Offset = S.Pcs[I] - R->Start + R->Offset;
    if (Next == S.Pcs.size() && Walked.EndsWithoutFp && !IsExact)
      Table.learnFrameSize(Offset);
    auto [Kind, Rule] = Table.learn(Offset, IsExact);
    if (Rule.Is.Kind == BpfOutermost ||
        (Kind == unwind::Rule::TrustedOrFirst && Next == S.Pcs.size() &&
         Walked.EndsInNull))
      return endAt(S, I, FPCHAIN_END_COMPLETE);
    if (Rule.Is.Kind == BpfUndescribed ||
        (Next < S.Pcs.size() &&
         heightOf(Walked.Entries[Next]) == BpfByFrameSize))
      continue;
    if (Next == S.Pcs.size() || !findsRecord(Rule, Walked.Entries[Next]))
      return endAt(S, I, FPCHAIN_END_UNKNOWN_CODE);
    S.Kinds[Next] = FPCHAIN_ENTRY_RETURN_ADDRESS;
  }
}

std::optional<Stack> Follower::read(const BpfStack &Walked) {
  Stack S;
  S.End = fpchain_end(Walked.End);
  S.Pcs.resize(Walked.Count);
  S.Kinds.resize(Walked.Count);
  for (uint32_t I = 0; I < Walked.Count; ++I) {
    uint64_t Kind = Walked.Entries[I] >> BpfKindShift;
    uint64_t Value = Walked.Entries[I] - (Kind << BpfKindShift);
    if (Kind == FPCHAIN_ENTRY_TRUSTED)
      Value %= uint64_t(1) << BpfHeightShift;
    bool IsPython = Kind == BpfPythonEntry;
    S.Kinds[I] = IsPython ? uint64_t(FPCHAIN_ENTRY_INTERPRETED) : Kind;
    S.Pcs[I] = IsPython ? pythonPc(Value) : Value;
    if (IsPython && !S.Pcs[I])
      return std::nullopt;
  }
  bool IsOld = !isCurrent() || Walked.Version != Version;
  check(S, Walked, IsOld);
  Early += IsOld && S.End == FPCHAIN_END_UNKNOWN_CODE;
  return S;
}

} // namespace fpchain::record::bpf
