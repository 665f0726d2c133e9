// libFuzzer targets for the runtime's parsers, under ASan and UBSan. An input is
// an ELF file of any target. scripts/fuzz-unwinder runs a campaign.
// RUN: %{root}/scripts/fuzz-unwinder %t -seed=1 -runs=3000
#include "formats/CodeTable.h"
#include "unwind/Chain.h"
#include "unwind/Unwind.h"

#include <algorithm>
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <string>
#include <vector>

using namespace fpchain::unwind;

namespace {

struct Input {
  Bytes All;
  Module Mod;
  const Machine *M;

  /// Places in the code, which the header's spare bytes move.
  std::vector<Word> sites() const {
    std::vector<Word> Sites;
    for (Word I = 0; I < 4 && !Mod.Code.empty(); ++I)
      Sites.push_back(Mod.Code.Begin +
                      (Mod.Code.size() / 4 * I + All.data()[EI_PAD + I]) %
                          Mod.Code.size());
    return Sites;
  }

  /// The input serves as the stack too.
  void apply(const FrameRules &Rules) const {
    Registers R;
    for (unsigned I = 0; I < M->Columns; ++I)
      R.set(I, All.size() / 2);
    Memory Stack(All);
    applyRules(Rules, R, Stack);
  }
};

/// Shows the sanitizer that what the reader hands out lies within the input.
volatile size_t Sink;
void touch(Bytes B) {
  if (!B.empty())
    Sink = B.data()[0] + B.data()[B.size() - 1];
}
void touch(const char *Text) { Sink = Text ? strlen(Text) : 0; }

void listRows(const Input &In) {
  Rows All(*In.M, In.Mod);
  Row R(*In.M);
  for (unsigned I = 0; I < 64 && All.next(R); ++I)
    In.apply(R.Rules);
}

void fuzzEhFrame(Input &In) {
  In.Mod.EhFrameSection =
      In.Mod.Image.contents(In.Mod.Image.findSection(".eh_frame"));
  EhFrame Table(*In.M, In.Mod.Image, In.Mod.EhFrameSection);
  for (Word Pc : In.sites()) {
    FrameRules Rules(*In.M);
    Fde Entry;
    Word RowEnd;
    if (Table.find(Pc, Entry) == Lookup::Found &&
        Table.run(Entry, Pc, Rules, RowEnd) == Lookup::Found)
      In.apply(Rules);
  }
  listRows(In);
}

void fuzzEhabi(Input &In) {
  In.M = machineFor(FPCHAIN_LAYOUT_ARM_APCS);
  for (Word Pc : In.sites())
    if (FrameRules Rules(*In.M);
        Ehabi(In.Mod.Image).find(Pc, Rules) == Lookup::Found)
      In.apply(Rules);
  listRows(In);
}

void fuzzCodeTable(Input &In) {
  for (CodeEntry Entry : CodeTable::of(In.Mod.Image))
    Sink = Entry.Code.size();
  Chain Compiled(*In.M, In.Mod);
  for (Word Pc : In.sites())
    Sink = Compiled.linksRecordAt(Pc) +
           Compiled.cellsOf(Pc >> ChainMap::BlockShift << ChainMap::BlockShift);
}

/// As a loaded image, the input is its own pages. Only a loader would have
/// checked that the segments exist, so it stops at the program headers.
void fuzzLoadedElf(Bytes All) {
  static Span Mapped;
  size_t Size = pageOf(All.size()) + PageBytes;
  void *Pages = memset(aligned_alloc(PageBytes, Size), 0, Size);
  memcpy(Pages, All.data(), All.size());
  Mapped = {addressOf(Pages), addressOf(Pages) + Size};
  Elf Image;
  if (Image.openLoaded(
          Mapped.Begin, [](Word At) { return Mapped.contains(At); },
          Mapped.End))
    Sink = Image.holds(Image.entry()) + Image.codeAt(Image.entry()).size();
  free(Pages);
}

void fuzzElf(Input &In) {
  Elf &Image = In.Mod.Image;
  for (unsigned I = 0; I < Image.segmentCount(); ++I) {
    touch(Image.contents(Image.segment(I)));
    touch(Image.segmentAt(Image.bias() + Image.segment(I).Address));
  }
  for (unsigned I = 0; I < Image.sectionCount(); ++I) {
    touch(Image.section(I).Name);
    touch(Image.contents(Image.section(I)));
  }
  touch(Image.buildId());
  for (Word Pc : In.sites())
    touch(Image.functionAt(Pc));
  In.Mod.prepare();
  Sink = findPublished(Image) + Image.placeAt(0x10000, 0);
}

/// Everything together, with the decoders of instructions.
void fuzzWalk(Input &In) {
  struct Space final : AddressSpace {
    Space(Caches &Cache, const Input &In) : AddressSpace(Cache), In(In) {}
    bool findModule(Word Pc, Module &Found) override {
      Found = In.Mod;
      Found.Cacheable = false;
      return In.Mod.Code.contains(Pc);
    }
    bool view(Span Wanted, Bytes &Window) override {
      bool Inside = In.All.contains(Wanted.Begin, Wanted.size());
      Window = Inside ? In.All : Window;
      return Inside;
    }
    const Input &In;
  };
  static Caches Unused;
  Space Process(Unused, In);
  for (Word Pc : In.sites()) {
    Registers R;
    for (unsigned I = 0; I <= In.M->Pc; ++I)
      R.set(I, I == In.M->Pc ? Pc : In.All.size() / 16 * 8);
    Word Pcs[4];
    walk(*In.M, Process, Memory(In.All), R, {Pcs, nullptr, 4});
  }
}

const std::pair<std::string, void (*)(Input &)> Targets[] = {
    {"--eh-frame", fuzzEhFrame},
    {"--ehabi", fuzzEhabi},
    {"--code-table", fuzzCodeTable},
    {"--elf", fuzzElf},
    {"--walk", fuzzWalk}};
void (*Chosen)(Input &);

} // namespace

extern "C" int LLVMFuzzerInitialize(int *Count, char ***Arguments) {
  for (const auto &[Flag, Target] : Targets)
    if (std::count(*Arguments, *Arguments + *Count, Flag))
      Chosen = Target;
  if (!Chosen)
    abort();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  Input In{Bytes::of(Data, Size), {}, nullptr};
  if (Chosen == fuzzElf)
    fuzzLoadedElf(In.All);
  Elf &Image = In.Mod.Image;
  if (!Image.openFile(Data, Size) || !(In.M = machineFor(Image)))
    return 0;
  for (unsigned I = 0; I < Image.segmentCount() && In.Mod.Code.empty(); ++I)
    In.Mod.Code = Image.codeAt(Image.segment(I).Address);
  Chosen(In);
  return 0;
}
