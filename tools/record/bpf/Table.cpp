#include "record/bpf/Table.h"

#include "unwind/Chain.h"
#include "unwind/Describe.h"
#include "unwind/Install.h"
#include "unwind/Landmark.h"
#include "unwind/Rows.h"

#include <algorithm>
#include <elf.h>

namespace fpchain::record::bpf {

using formats::Bytes;
using formats::FrameRules;
using formats::Segment;
using formats::Span;

namespace {

struct Piece {
  Span Code;
  BpfRule Rule;
  /// Its function may be one that ends libgcc's throw.
  bool MayInstall = false;
};

/// Adds the rows of one executable segment.
class Builder {
public:
  Builder(const unwind::Module &Whole, const Segment &S, Table &Out)
      : Mod(withCode(Whole, S)), Code(Mod.readableCode()), Chain(T.M, Mod),
        ToOffset(S.Offset - S.Address), Out(Out) {}

  void run(const std::vector<Piece> &Pieces);

private:
  static unwind::Module withCode(unwind::Module Mod, const Segment &S) {
    Mod.Code = Mod.Image.codeAt(S.Address);
    return Mod;
  }
  uint64_t keyOf(Word Pc, bool IsExact = true) const {
    return bpfKeyOf(Pc + ToOffset, IsExact);
  }
  BpfRule describe(Word Pc);
  BpfEdge edgeAt(Word Pc) const;
  bool hasEdge(Span Range) const;
  bool isAllEdges(const Piece &P) const;

  void add(Word Pc, BpfRule Rule);
  void addRow(Word Pc, BpfRule Rule);
  void addCompiled(Piece P);
  void addGap(Span Gap);
  void addLandmarks(const unwind::Landmark &L);
  void markInstallers(Span Range);
  void overwrite(uint64_t FirstKey, uint64_t LastKey, BpfRule Rule);

  const Target &T = hostTarget();
  const unwind::Module Mod;
  const Bytes Code;
  const unwind::Chain Chain;
  const Word ToOffset;
  Table &Out;
  /// The last row covers only edges so far, so any chain rule will do for it.
  bool IsOpen = false;
  uint64_t LastPlainRule = 0;
};

} // namespace

const BpfRule Undescribed = bpfRule(BpfUndescribed, 0, 0, 0);

BpfRule Builder::describe(Word Pc) {
  FrameRules Rules(T.M);
  unwind::Rule Simple = unwind::describe(T.M, Mod, {Pc, true}, Rules);
  return encode(Simple, Rules, Pc, Out.Complex);
}

BpfEdge Builder::edgeAt(Word Pc) const {
  if (!Code.contains(Pc - 4, 8))
    return {Undescribed, 1};
  return T.EdgeOf(Code.at<uint32_t>(Pc - 4), Code.at<uint32_t>(Pc));
}

bool Builder::hasEdge(Span Range) const {
  for (Word Pc = Range.Begin; Pc < Range.End; Pc += T.InstructionAlignment)
    if (edgeAt(Pc).Bytes)
      return true;
  return false;
}

bool Builder::isAllEdges(const Piece &P) const {
  BpfRule Wanted = P.Rule;
  Wanted.Is.BaseSlot = 0;
  // After a pop, the slot and the register hold the same.
  if (Wanted.Is.FpSlot * T.M.WordBytes > Wanted.Is.Offset)
    Wanted.Is.FpSlot = 0;
  Word Pc = P.Code.Begin;
  for (BpfEdge E; Pc < P.Code.End; Pc += E.Bytes)
    if (E = edgeAt(Pc); !E.Bytes || E.Rule.Bits != Wanted.Bits)
      return false;
  return Pc == P.Code.End;
}

void Builder::addRow(Word Pc, BpfRule Rule) {
  IsOpen = false;
  if (Out.Rows.back().Key == keyOf(Pc))
    Out.Rows.back().Value = Rule.Bits;
  else if (Out.Rows.back().Value != Rule.Bits)
    Out.Rows.push_back({keyOf(Pc), Rule.Bits});
}

void Builder::add(Word Pc, BpfRule Rule) {
  Out.RowsWithoutChain += std::exchange(LastPlainRule, Rule.Bits) != Rule.Bits;
  addRow(Pc, Rule);
}

void Builder::addCompiled(Piece P) {
  Out.RowsWithoutChain +=
      std::exchange(LastPlainRule, P.Rule.Bits) != P.Rule.Bits;
  BpfRule Last;
  Last.Bits = Out.Rows.back().Value;
  if (P.Rule.Is.Kind == BpfFromFp) {
    // Where each function keeps it would take a row for each.
    P.Rule.Is.BaseSlot = BpfBaseIsLost;
    P.Rule.Is.Kind = hasEdge(P.Code) ? BpfFromFp : BpfChain;
    if (IsOpen && P.Rule.Is.Kind == BpfChain)
      Out.Rows.back().Value = P.Rule.Bits;
    addRow(P.Code.Begin, P.Rule);
  } else if (!isAllEdges(P)) {
    addRow(P.Code.Begin, P.Rule);
  } else if (Last.Is.Kind != BpfChain) {
    addRow(P.Code.Begin, bpfRule(BpfChain, 0, 0, 0));
    IsOpen = true;
  }
}

/// No other library is this small and has nothing to write to.
static bool isVdso(const unwind::Module &Mod) {
  constexpr Word MaxBytes = 16 << 10;
  for (unsigned I = 0; I < Mod.Image.segmentCount(); ++I)
    if (Mod.Image.segment(I).Flags & PF_W)
      return false;
  return !Mod.IsProgram && Mod.Code.size() <= MaxBytes;
}

/// Of the code that has no table, only PLTs and AArch64's vDSO run often enough
/// to be worth a scan in advance.
void Builder::addGap(Span Gap) {
  constexpr Word MaxPaddingBytes = 64, MaxStubBytes = 1 << 20;
  if (Gap.empty() ||
      (Gap.size() < MaxPaddingBytes && Code.contains(Gap.Begin, Gap.size()) &&
       T.M.IsPadding(Code.slice(Gap.Begin, Gap.size()))))
    return;
  auto Scan = [&](Span Range) {
    for (Word Pc = Range.Begin; Pc < Range.End; Pc += T.InstructionAlignment)
      add(Pc, describe(Pc));
    add(Range.End, Undescribed);
  };
  if (T.IsAArch64 && isVdso(Mod))
    return Scan(Gap);
  add(Gap.Begin, Undescribed);
  for (unsigned I = 0; I < Mod.Image.sectionCount(); ++I) {
    formats::Section S = Mod.Image.section(I);
    if (S.Address < Gap.Begin || S.Address + S.Size > Gap.End ||
        S.Address + ToOffset < Out.Rows.back().Key / 2 ||
        S.Size > MaxStubBytes || !strstr(S.Name, "plt"))
      continue;
    Scan({S.Address, S.Address + S.Size});
  }
}

void Builder::overwrite(uint64_t FirstKey, uint64_t LastKey, BpfRule Rule) {
  auto From = [&](uint64_t Key) {
    return std::partition_point(Out.Rows.begin(), Out.Rows.end(),
                                [&](Entry E) { return E.Key < Key; });
  };
  auto After = From(LastKey + 2);
  Entry Rest = {LastKey + 1, std::prev(After)->Value};
  auto At = Out.Rows.insert(Out.Rows.erase(From(FirstKey), After),
                            {{FirstKey, Rule.Bits}, Rest});
  if (At != Out.Rows.begin() && std::prev(At)->Value == Rule.Bits)
    Out.Rows.erase(At);
}

void Builder::addLandmarks(const unwind::Landmark &L) {
  // Its first bytes that are no wildcards find the candidates.
  std::string_view Pattern = L.Pattern;
  size_t Skipped = Pattern.find_first_not_of("? ") / 3;
  std::string Needle;
  for (size_t I = 3 * Skipped; I < Pattern.size() && Pattern[I] != '?'; I += 3)
    Needle += char(strtoul(&Pattern[I], nullptr, 16));
  std::string_view Text = textOf(Code);
  for (const char *At = Text.begin();
       (At = static_cast<const char *>(
            memmem(At, Text.end() - At, Needle.data(), Needle.size())));
       ++At) {
    Word Start = Code.Begin + (At - Text.begin()) - Skipped;
    if (BpfRule R = describe(Start + L.First); R.Is.Kind >= BpfSignalReturn)
      overwrite(keyOf(Start + L.First, false), keyOf(Start + L.Last), R);
  }
}

void Builder::markInstallers(Span Range) {
  for (Word Pc = Range.Begin; Pc < Range.End; Pc += T.InstructionAlignment)
    for (unwind::Site S :
         {unwind::Site{Pc, true}, {Pc + T.InstructionAlignment, false}}) {
      FrameRules Rules(T.M);
      unwind::Rule Found = unwind::describe(T.M, Mod, S, Rules);
      ComplexRules Unused;
      BpfRule R = encode(Found, Rules, S.Pc, Unused);
      if (!unwind::isInstalling(T.M, Mod, S, Found, Rules))
        continue;
      R.Is.Kind = R.Is.Kind == BpfFromSp   ? BpfInstallsFromSp
                  : R.Is.Kind == BpfFromFp ? BpfInstallsFromFp
                                           : BpfUnknown;
      overwrite(keyOf(S.Pc, S.Exact), keyOf(S.Pc, S.Exact), R);
    }
}

void Builder::run(const std::vector<Piece> &Pieces) {
  // Landmarks are in libc and its like. In a larger file, a search is slow.
  constexpr Word MaxSearchedBytes = 16 << 20;
  Word Covered = Mod.Code.Begin;
  for (Piece P : Pieces) {
    P.Code.Begin = std::max(P.Code.Begin, Covered);
    if (P.Code.empty() || P.Code.End > Mod.Code.End)
      continue;
    addGap({Covered, P.Code.Begin});
    if (Chain.linksRecordAt(P.Code.Begin))
      addCompiled(P);
    else
      add(P.Code.Begin, P.Rule);
    Covered = P.Code.End;
  }
  addGap({Covered, Mod.Code.End});
  add(Mod.Code.End, Undescribed);
  for (const Piece &P : Pieces)
    if (P.MayInstall && P.Code.Begin >= Mod.Code.Begin &&
        P.Code.End <= Mod.Code.End)
      markInstallers(P.Code);
  if (!Code.empty() && (Code.size() < MaxSearchedBytes ||
                        Mod.Image.contents(PT_DYNAMIC).empty()))
    for (const unwind::Landmark *L = T.M.Landmarks; L->Pattern; ++L)
      addLandmarks(*L);
}

/// In order of their addresses.
static std::vector<Piece> readPieces(const unwind::Module &Mod,
                                     ComplexRules &Complex) {
  constexpr Word MaxPltBytes = 4 << 20, MaxInstallerBytes = 4096;
  const Target &T = hostTarget();
  std::vector<Piece> Pieces;
  unwind::Rows All(T.M, Mod);
  for (unwind::Row R(T.M); All.next(R);) {
    if (!variesWithPc(R.Rules) || R.Code.size() > MaxPltBytes) {
      Pieces.push_back({R.Code,
                        variesWithPc(R.Rules)
                            ? Undescribed
                            : encode(R.Simple, R.Rules, R.Code.Begin, Complex),
                        R.Rules.Columns[T.M.ResultRegister].How ==
                                formats::Location::AtCfaPlus &&
                            R.Code.size() <= MaxInstallerBytes});
      continue;
    }
    for (Word Pc = R.Code.Begin; Pc < R.Code.End;
         Pc += T.InstructionAlignment) {
      BpfRule Here = encode(R.Simple, R.Rules, Pc, Complex);
      if (Pc == R.Code.Begin || Pieces.back().Rule.Bits != Here.Bits)
        Pieces.push_back({{Pc, Pc}, Here});
      Pieces.back().Code.End = Pc + T.InstructionAlignment;
    }
  }
  auto IsBefore = [](const Piece &A, const Piece &B) {
    return A.Code.Begin < B.Code.Begin;
  };
  if (!std::is_sorted(Pieces.begin(), Pieces.end(), IsBefore))
    std::stable_sort(Pieces.begin(), Pieces.end(), IsBefore);
  return Pieces;
}

static std::vector<Segment> codeSegments(const formats::Elf &Image) {
  std::vector<Segment> All;
  for (unsigned I = 0; I < Image.segmentCount(); ++I)
    if (Segment S = Image.segment(I);
        S.Type == PT_LOAD && (S.Flags & PF_X) && S.FileBytes)
      All.push_back(S);
  return All;
}

unwind::Module moduleOf(const ObjectFile &File) {
  unwind::Module Mod{};
  Mod.Image = File.image();
  Mod.IsProgram =
      Mod.Image.type() == ET_EXEC || !Mod.Image.contents(PT_INTERP).empty();
  Mod.prepare();
  return Mod;
}

Table buildTable(const ObjectFile &File) {
  Table Out;
  Out.Rows.push_back({0, Undescribed.Bits});
  unwind::Module Mod = moduleOf(File);
  std::vector<Piece> Pieces = readPieces(Mod, Out.Complex);
  for (const Segment &S : codeSegments(Mod.Image))
    if (S.Offset < File.bytes().size() &&
        bpfKeyOf(S.Offset, true) >= Out.Rows.back().Key)
      Builder(Mod, S, Out).run(Pieces);
  return Out;
}

unwind::Rule describeOffset(unwind::Module &Mod, uint64_t Offset, bool IsExact,
                            FrameRules &Rules, Word &Pc) {
  for (const Segment &S : codeSegments(Mod.Image)) {
    if (Offset - !IsExact - S.Offset >= S.FileBytes)
      continue;
    Mod.Code = Mod.Image.codeAt(S.Address);
    Pc = Offset - S.Offset + S.Address;
    return unwind::describe(hostTarget().M, Mod, {Pc, IsExact}, Rules);
  }
  return unwind::Rule::Unknown;
}

} // namespace fpchain::record::bpf
