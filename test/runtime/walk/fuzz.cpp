// libFuzzer on the parsers of .eh_frame, expressions, EHABI, notes and the code
// table, and on the x86 scanner. For a campaign, run the program that this test
// leaves with -max_total_time=SECONDS and the corpus.
//
// RUN: rm -rf %t.corpus && mkdir %t.corpus
// DEFINE: %{seed} = -O2 -shared -fPIC -nostdlib -s -fuse-ld=lld -Wl,-N,--eh-frame-hdr
// RUN: fpchain-cc %{seed} -DMIDDLE %S/foreign.c -o %t.corpus/compiled
// RUN: gcc -O2 -fPIC -DMIDDLE -c %S/foreign.c -o %t.o
// RUN: clang %{seed} %t.o -o %t.corpus/gcc
//
// DEFINE: %{dir} = %{root}/runtime/walk
// RUN: clang++ -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
// RUN:   -I%{root}/runtime -I%{root}/runtime/include %s %{dir}/x86/Code.cpp \
// RUN:   %{dir}/{Cfi,CodeTable,Describe,EhFrame,Ehabi,Expression,Landmark,Object}.cpp \
// RUN:   %{dir}/{Process,Rules,Scanner,Thread}.cpp -o %t
// RUN: %t -seed=1 -runs=10000 -timeout=60 -artifact_prefix=%t. %t.corpus
#include "walk/CodeTable.h"
#include "walk/Describe.h"
#include "walk/EhFrame.h"
#include "walk/Ehabi.h"

#include <algorithm>
#include <cstring>
#include <vector>

using namespace fpchain::walk;

using Header = ElfW(Phdr);

/// The input is an ELF file that is mapped whole, so the sanitizer sees any read
/// beyond it. Its last bytes serve as an EHABI index too.
static std::vector<Header> headersOf(const uint8_t *Data, size_t Size) {
  constexpr size_t IndexBytes = 32, MaxHeaders = 10;
  std::vector<Header> Headers = {
      {PT_LOAD, PF_R | PF_X, 0, 0, 0, Size, Size, 1},
      {PT_ARM_EXIDX, PF_R, 0, Size - IndexBytes, 0, IndexBytes, IndexBytes, 4}};
  for (size_t At = sizeof(ElfW(Ehdr));
       At + sizeof(Header) <= Size && Headers.size() < MaxHeaders;
       At += sizeof(Header)) {
    Header H;
    std::memcpy(&H, Data + At, sizeof H);
    if (H.p_type != PT_LOAD)
      Headers.push_back(H);
  }
  return Headers;
}

static void apply(const FrameRules &Rules, Span Image) {
  Registers R;
  std::fill_n(R.Values, arch::Columns, Image.Begin + Image.size() / 2);
  R.markAllKnown();
  Memory Stack(Image, reinterpret_cast<const void *>(Image.Begin));
  applyRules(Rules, R, Stack);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  constexpr Word Sites = 8;
  if (Size < sizeof(ElfW(Ehdr)))
    return -1;
  std::vector<Header> Headers = headersOf(Data, Size);
  Object O;
  O.Bias = addressOf(Data);
  O.Headers = Headers.data();
  O.HeaderCount = Headers.size();
  O.Code = {O.Bias, O.Bias + Size};

  Span Index = O.contents(PT_GNU_EH_FRAME);
  for (Word I = 0; I < Sites; ++I) {
    Word Pc = O.Bias + (Size * I / Sites + Data[EI_PAD + I % 4]) % Size;
    FrameRules Rules;
    Fde Entry;
    if (findFde(Index, O.Code, ehFrameStart(Index), Pc, Entry) ==
            Lookup::Found &&
        runCfi(Entry, O.Code, Pc, Rules) == Lookup::Found)
      apply(Rules, O.Code);
    // The scanner is slow under the sanitizers, so it gets few of the inputs.
    if (Data[EI_OSABI] % 64 == I + 1 &&
        describe(O, {Pc, I % 2 == 0}, Rules).kind() <= Rule::Complex)
      apply(Rules, O.Code);
    if (findEhabiRules(O, Pc + Size, Rules) == Lookup::Found)
      apply(Rules, O.Code);
    CodeTable(O).cellsOf(Pc >> ChainMap::BlockShift << ChainMap::BlockShift);
  }
  return 0;
}
