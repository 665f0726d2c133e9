#include "check/binary/Unwind.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/DebugInfo/DWARF/DWARFDataExtractor.h"
#include "llvm/DebugInfo/DWARF/DWARFDebugFrame.h"

using namespace llvm;
using namespace llvm::dwarf;

namespace fpchain::check {
namespace {

/// Reads the variable-length fields of unwind tables, from an address on.
class FieldReader {
public:
  FieldReader(const Image &Binary, uint64_t Address)
      : Arch(*Binary.Arch), Start(Address),
        Data(toStringRef(Binary.bytesAt(Address)), true, Arch.WordBytes) {}

  uint64_t address() const { return Start + Offset; }
  bool failed() const { return Failed; }
  uint8_t byte() {
    uint64_t Before = Offset;
    return checked(Before, Data.getU8(&Offset));
  }

  uint64_t field(uint8_t Encoding) {
    uint64_t Before = Offset;
    return Arch.wrap(checked(
        Before,
        Data.getEncodedPointer(&Offset, Encoding, address()).value_or(0)));
  }

private:
  uint64_t checked(uint64_t Before, uint64_t Value) {
    Failed |= Offset == Before;
    return Value;
  }

  const Target &Arch;
  uint64_t Start, Offset = 0;
  DWARFDataExtractor Data;
  bool Failed = false;
};

void summarize(const FDE &Frame, const Target &Arch, UnwindEntry &Entry) {
  const CIE &Common = *Frame.getLinkedCIE();
  const uint64_t CallOffset = Arch.callsPush() ? Arch.WordBytes : 0;
  uint64_t Address = Entry.Code.Begin;
  uint64_t Register = Arch.DwarfStackPointer, Offset = CallOffset;
  for (const CFIProgram *Program : {&Common.cfis(), &Frame.cfis()}) {
    for (const CFIProgram::Instruction &I : *Program) {
      bool AtStart = Address == Entry.Code.Begin;
      switch (I.Opcode) {
      case DW_CFA_advance_loc:
      case DW_CFA_advance_loc1:
      case DW_CFA_advance_loc2:
      case DW_CFA_advance_loc4:
        Address += I.Ops[0] * Common.getCodeAlignmentFactor();
        break;
      case DW_CFA_GNU_args_size:
        Entry.ArgumentBytes.emplace_back(Address, I.Ops[0]);
        break;
      case DW_CFA_undefined:
        Entry.EndsTheStack |= I.Ops[0] == Common.getReturnAddressRegister();
        break;
      case DW_CFA_def_cfa:
      case DW_CFA_def_cfa_register:
      case DW_CFA_def_cfa_offset:
        if (AtStart && I.Opcode != DW_CFA_def_cfa_offset)
          Register = I.Ops.front();
        if (AtStart && I.Opcode != DW_CFA_def_cfa_register)
          Offset = I.Ops.back();
        break;
      case DW_CFA_def_cfa_expression:
        Entry.BeginsInFrame |= AtStart;
        break;
      default:
        break;
      }
    }
  }
  Entry.BeginsInFrame |=
      Register != Arch.DwarfStackPointer || Offset != CallOffset;
  // The kernel, not a jump, enters a signal trampoline.
  if (Common.getAugmentationString().contains('S'))
    Entry.BeginsInFrame = false;
}

/// Whether an FDE places its CIE before the table's start. LLVM looks such an
/// offset up in a map that reserves the same values for its own use.
bool pointsBeforeStart(const DWARFDataExtractor &Data) {
  for (uint64_t At = 0; Data.isValidOffset(At);) {
    uint64_t Length = Data.getInitialLength(&At).first, Field = At;
    if (!Length)
      break;
    if (Data.getU32(&Field) > At)
      return true;
    if (Length > Data.size() - At)
      break;
    At += Length;
  }
  return false;
}

Error readDwarf(const Image &Binary, Range Table,
                std::vector<UnwindEntry> &Entries) {
  const Target &Arch = *Binary.Arch;
  // The architecture matters only for printing.
  DWARFDebugFrame Frames(Triple::UnknownArch, /*IsEH=*/true, Table.Begin);
  StringRef Bytes = toStringRef(Binary.bytesAt(Table.Begin));
  DWARFDataExtractor Data(Bytes.take_front(Table.End - Table.Begin), true,
                          Arch.WordBytes);
  if (pointsBeforeStart(Data))
    return createStringError("damaged .eh_frame: an FDE has no CIE");
  if (Error E = Frames.parse(Data))
    return createStringError("damaged .eh_frame: " + toString(std::move(E)));
  for (const FrameEntry &Any : Frames) {
    const auto *Frame = dyn_cast<FDE>(&Any);
    if (!Frame || !Frame->getLinkedCIE())
      continue;
    uint64_t Start = Arch.addressOf(Arch.wrap(Frame->getInitialLocation()));
    uint64_t Size = std::min<uint64_t>(Frame->getAddressRange(),
                                       Binary.bytesAt(Start).size());
    if (!Size || !Binary.isCode(Start))
      continue;
    UnwindEntry &Entry = Entries.emplace_back();
    Entry.Code = {Start, Start + Size};
    // A null pointer that is relative to itself points into the table.
    if (uint64_t Sites = Arch.wrap(Frame->getLSDAAddress().value_or(0));
        !Table.contains(Sites))
      Entry.CallSiteTable = Sites;
    summarize(*Frame, Arch, Entry);
  }
  return Error::success();
}

/// Reads .ARM.exidx: pairs of a 31-bit offset to the code, and either unwind
/// opcodes or an offset to a personality routine, opcodes and the LSDA.
void readIndex(const Image &Binary, Range Table,
               std::vector<UnwindEntry> &Entries) {
  constexpr uint32_t CannotUnwind = 1, IsInline = 0x80000000;
  auto Word = [&](uint64_t At) {
    return Binary.read(At, 4).value_or(IsInline);
  };
  auto Follow = [&](uint64_t At) {
    return uint32_t(At + SignExtend64<31>(Word(At)));
  };
  uint64_t End = std::min<uint64_t>(
      Table.End, Table.Begin + Binary.bytesAt(Table.Begin).size());
  for (uint64_t At = Table.Begin; At + 8 <= End; At += 8) {
    uint64_t Start = Binary.Arch->addressOf(Follow(At));
    if (!Binary.isCode(Start))
      continue;
    UnwindEntry &Entry = Entries.emplace_back();
    Entry.Code = {Start, Start + Binary.bytesAt(Start).size()};
    Entry.CannotUnwind = Word(At + 4) == CannotUnwind;
    if (Entry.CannotUnwind || Word(At + 4) & IsInline)
      continue;
    if (uint64_t Data = Follow(At + 4); !(Word(Data) & IsInline))
      Entry.CallSiteTable = Data + 8 + 4 * (Word(Data + 4) >> 24);
  }
}

const UnwindEntry *find(ArrayRef<UnwindEntry> Entries, uint64_t Address) {
  const UnwindEntry *After = partition_point(
      Entries, [&](const UnwindEntry &E) { return E.Code.Begin <= Address; });
  return After != Entries.begin() && After[-1].Code.contains(Address)
             ? After - 1
             : nullptr;
}

} // namespace

Expected<UnwindTables> UnwindTables::read(const Image &Binary) {
  UnwindTables Tables;
  for (Range Table : Binary.CallFrameTables)
    if (Error E = readDwarf(Binary, Table, Tables.Dwarf))
      return E;
  for (Range Table : Binary.ExceptionIndexes)
    readIndex(Binary, Table, Tables.Indexed);
  for (auto *Entries : {&Tables.Dwarf, &Tables.Indexed})
    sort(*Entries, [](const UnwindEntry &A, const UnwindEntry &B) {
      return std::pair(A.Code.Begin, !A.CannotUnwind) <
             std::pair(B.Code.Begin, !B.CannotUnwind);
    });
  return Tables;
}

const UnwindEntry *UnwindTables::entryAt(uint64_t Address) const {
  const UnwindEntry *FromIndex = find(Indexed, Address);
  if (FromIndex && FromIndex->CallSiteTable)
    return FromIndex;
  return find(Dwarf, Address);
}

uint32_t UnwindEntry::argumentBytesAt(uint64_t Address) const {
  auto After = partition_point(
      ArgumentBytes, [&](const auto &Row) { return Row.first <= Address; });
  return After == ArgumentBytes.begin() ? 0 : std::prev(After)->second;
}

std::vector<CallSite> readCallSites(const Image &Binary,
                                    const UnwindEntry &Entry) {
  FieldReader In(Binary, Entry.CallSiteTable);
  uint64_t Start = Entry.Code.Begin, PadBase = Start;
  if (uint8_t Encoding = In.byte(); Encoding != DW_EH_PE_omit)
    PadBase = In.field(Encoding);
  if (In.byte() != DW_EH_PE_omit)
    In.field(DW_EH_PE_uleb128); // The offset of the type table.
  uint8_t Encoding = In.byte();
  uint64_t Length = In.field(DW_EH_PE_uleb128), End = In.address() + Length;

  // The parts of a function that LLVM split share the end of one table, so
  // what follows a part's own entries is not to be read as more of them.
  std::vector<CallSite> Sites;
  for (uint64_t Last = Start; In.address() < End;) {
    uint64_t Begin = Start + In.field(Encoding), Size = In.field(Encoding);
    uint64_t Pad = In.field(Encoding);
    In.field(DW_EH_PE_uleb128); // The action.
    if (In.failed() || Begin < Last || Begin + Size > Entry.Code.End)
      break;
    Last = Begin + Size;
    if (Pad)
      Sites.push_back({{Begin, Last}, Binary.Arch->addressOf(PadBase + Pad)});
  }
  return Sites;
}

Range findCallFrameTable(const Image &Binary, uint64_t Header) {
  FieldReader In(Binary, Header + 1);
  uint8_t Encoding = In.byte();
  In.field(DW_EH_PE_udata2); // The encodings of the search table.
  uint64_t Begin = In.field(Encoding), End = Begin;
  // Entries begin with their length, and a zero follows the last.
  while (uint64_t Length = Binary.read(End, 4).value_or(0)) {
    if (Length + 4 > Binary.bytesAt(End).size())
      break;
    End += Length + 4;
  }
  return {Begin, End};
}

} // namespace fpchain::check
