#include "Python.h"

#include "Writer.h"
#include "python/Frames.h"
#include "walk/Internal.h"
#include "walk/Thread.h"

#include <link.h>

extern "C" {
[[gnu::weak]] void PyEval_EvalFrameEx();
[[gnu::weak]] extern char _PyRuntime, PyCode_Type;
[[gnu::weak]] extern const char Py_Version;
}

namespace fpchain::profile {

using formats::addressOf;
using formats::Bytes;
using formats::Span;
using formats::Word;

/// Only a thread in a process that has Python gets one.
struct PythonScratch {
  Word Pcs[MaxDepth], Sps[MaxDepth];
  uint8_t Kinds[MaxDepth];
  Word StateHint;
  python::Source Source;
  Path Name;
};

namespace {

python::Interpreter Python;
bool IsReadable;

/// The pcs that the file names. One that is displaced is only named again.
constexpr size_t NamedSlots = 1 << 15;
std::atomic<Word> *Named;

/// What a Sample with IsName holds. The mapping's name follows.
struct QueuedName {
  uint64_t Start, End, Offset;
};

/// Each page of the heap costs a system call, so a walk remembers them.
class CheckedPages final : public unwind::Reader {
public:
  CheckedPages() { zeroBytes(Pages, sizeof Pages); }

  bool view(Span Wanted, Bytes &Window) override {
    if (Span Stack = walk::ThisThread.Stack;
        Stack.contains(Wanted.Begin, Wanted.size())) {
      Window = {Stack};
      return true;
    }
    Span Found{formats::pageOf(Wanted.Begin),
               formats::pageOf(Wanted.End - 1) + formats::PageBytes};
    for (Word Page = Found.Begin; Page != Found.End;
         Page += formats::PageBytes) {
      Word &Slot = Pages[Page / formats::PageBytes % Slots];
      if (!Page || (Slot != Page && !walk::isReadable(Page)))
        return false;
      Slot = Page;
    }
    Window = {Found};
    return true;
  }

private:
  static constexpr size_t Slots = 128;
  Word Pages[Slots];
};

Word name(void *Scratch, python::Frames &From, const python::Site &Site) {
  Word Pc = perfdata::pythonAddress(Site.Key);
  std::atomic<Word> *Pair = &Named[(Site.Key >> 8 & (NamedSlots / 2 - 1)) * 2];
  if (Pair[0] == Pc || Pair[1] == Pc)
    return Pc;
  PythonScratch &Own = *static_cast<PythonScratch *>(Scratch);
  python::Source &Read = Own.Source;
  if (!From.readSource(Site, Read))
    return 0;
  Mapping M = python::describeFrame(Pc, Read.Function.str(), Read.File.str(),
                                    Read.Line, Own.Name);
  QueuedName Head = {M.Start, M.End, M.Offset};
  size_t TextBytes = Own.Name.size() + 1;
  // If the queue is full, the sample will most likely be dropped too.
  if (Sample *S =
          Shared.Queue.reserve((sizeof Head + TextBytes) / sizeof(Word) + 1)) {
    S->IsCode = S->IsName = true;
    copyBytes(S->pcs(), &Head, sizeof Head);
    copyBytes(S->pcs() + sizeof Head / sizeof(Word), M.Name, TextBytes);
    if (Shared.Queue.commit(*S))
      wakeWriter();
    Pair[1] = Pair[0].exchange(Pc);
  }
  return Pc;
}

int findCode(dl_phdr_info *Object, size_t, void *) {
  formats::Elf Image;
  Image.openLoadedSegments(addressOf(Object->dlpi_phdr), Object->dlpi_phnum);
  Image.setBias(Object->dlpi_addr);
  if (Image.holds(addressOf(&PyEval_EvalFrameEx)))
    Python.Code = python::codeOf(Image);
  return 0;
}

} // namespace

void findPython() {
  if (!PyEval_EvalFrameEx)
    return;
  Python.Runtime = addressOf(&_PyRuntime);
  Python.CodeType = addressOf(&PyCode_Type);
  dl_iterate_phdr(findCode, nullptr);
  CheckedPages Memory;
  python::Refusal Why;
  if (python::findLayout(Python, addressOf(&Py_Version), sizeof(Word),
                         unwind::Memory({}, &Memory),
                         Why.clear() << "fpchain: warning: ")) {
    Named = reinterpret_cast<std::atomic<Word> *>(
        mapMemory(NamedSlots * sizeof *Named));
    IsReadable = Named;
    return;
  }
  Why << '\n';
  printWarning(Why.str(), Why.size());
}

fpchain_walk_result walkWithPython(Thread &T, const void *Context) {
  if (IsReadable && !T.Python)
    T.Python = reinterpret_cast<PythonScratch *>(mapMemory(sizeof *T.Python));
  if (!T.Python)
    return fpchain_walk(Context, T.Pcs, T.Kinds, MaxDepth);
  PythonScratch &Own = *T.Python;
  unwind::Trace Native{Own.Pcs, Own.Kinds, MaxDepth, Own.Sps};
  fpchain_walk_result Walked = walkInto(Context, Native);
  CheckedPages Memory;
  return python::Frames(Python, Memory, name, &Own)
      .splice(Native, Walked, addressOf(__builtin_thread_pointer()),
              Own.StateHint,
              {reinterpret_cast<Word *>(T.Pcs), T.Kinds, MaxDepth});
}

void writePythonName(Sample &S) {
  const auto *Head = reinterpret_cast<const QueuedName *>(S.pcs());
  writeMapping({Head->Start,
                Head->End,
                Head->Offset,
                reinterpret_cast<const char *>(Head + 1),
                {}});
}

void forgetPythonNames() {
  for (size_t I = 0; Named && I != NamedSlots; ++I)
    if (Named[I])
      Named[I] = 0;
}

} // namespace fpchain::profile
