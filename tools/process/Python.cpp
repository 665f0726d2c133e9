#include "process/Python.h"

#include "process/AddressSpace.h"

#include <elf.h>

namespace fpchain::process {

namespace {

/// A file's contents, at the addresses where it is loaded.
class ImageReader final : public unwind::Reader {
public:
  explicit ImageReader(const formats::Elf &Image) : Image(Image) {}

  bool view(formats::Span Wanted, formats::Bytes &Window) override {
    formats::Bytes Segment = Image.segmentAt(Wanted.Begin);
    if (!Segment.contains(Wanted.Begin, Wanted.size()))
      return false;
    Window = Segment;
    return true;
  }

private:
  const formats::Elf &Image;
};

} // namespace

std::optional<Python> Python::find(const Mapping &M, const ObjectFile &File,
                                   const ObjectFile *Program,
                                   Word ProgramBias) {
  constexpr std::string_view Evaluator = "PyEval_EvalFrameEx";
  formats::Elf Image = File.image();
  // This is far quicker than a search of the symbols.
  std::string_view Names = textOf(Image.contents(Image.findSection(".dynstr")));
  if (Names.empty())
    Names = textOf(Image.contents(Image.findSection(".strtab")));
  if (Names.empty() ||
      !memmem(Names.data(), Names.size(), Evaluator.data(), Evaluator.size()) ||
      !Image.placeAt(M.Start, M.Offset) ||
      !Image.findSymbol(std::string(Evaluator).c_str()))
    return std::nullopt;

  python::Interpreter Facts = {};
  Facts.Runtime = Image.findSymbol("_PyRuntime");
  Facts.CodeType = Image.findSymbol("PyCode_Type");
  Facts.Code = python::codeOf(Image);
  ImageReader Contents(Image);
  python::Refusal Why;
  python::findLayout(Facts, Image.findSymbol("Py_Version"),
                     Image.is64() ? 8 : 4, unwind::Memory({}, &Contents),
                     Why.clear());
  // A program that names a library's variable may get a copy of it.
  if (Program && Program != &File) {
    formats::Elf Its = Program->image();
    Its.setBias(ProgramBias);
    if (Word Copy = Its.findSymbol("PyCode_Type"))
      Facts.CodeType = Copy;
    if (Word Copy = Its.findSymbol("_PyRuntime"))
      Facts.Runtime = Copy;
  }
  Word DataEnd = Facts.Code.End;
  for (unsigned I = 0; I < Image.segmentCount(); ++I)
    if (formats::Segment S = Image.segment(I); S.Type == PT_LOAD)
      DataEnd = std::max<Word>(DataEnd, Image.bias() + S.Address + S.FileBytes);
  return Python(Facts, DataEnd, Why.str());
}

Word Python::pcOf(PythonSite Site) {
  uint64_t Hash = base::mix(Site.Line, Site.Function.size());
  Hash = base::mixText(Hash, Site.Function.c_str());
  Word Pc = perfdata::pythonAddress(base::mixText(Hash, Site.File.c_str()));
  return Sites.emplace(Pc, std::move(Site)).first->first;
}

const PythonSite *Python::siteAt(Word Pc) const {
  auto Found = perfdata::isPythonAddress(Pc) ? Sites.find(Pc) : Sites.end();
  return Found == Sites.end() ? nullptr : &Found->second;
}

Word Python::name(void *Self, python::Frames &From, const python::Site &S) {
  Python &P = *static_cast<Python *>(Self);
  Word &Pc = P.PcsByKey[S.Key];
  if (python::Source Read; !Pc && From.readSource(S, Read))
    Pc = P.pcOf({Read.Function.str(), Read.File.str(), Read.Line});
  return Pc;
}

Word Python::pcOfStatic(unwind::Reader &Memory, Word Code,
                        uint32_t Instruction) {
  python::Frames From(Facts, Memory, name, this);
  return name(this, From, {Code, Instruction, base::mix(Code, Instruction)});
}

void Python::splice(Stack &S, unwind::Reader &Memory, Word ThreadPointer) {
  constexpr size_t Max = perfdata::MaxDepth, MaxRemembered = 1 << 18;
  // A program may make functions and threads without end.
  if (PcsByKey.size() + Hints.size() > MaxRemembered) {
    PcsByKey.clear();
    Hints.clear();
  }
  static thread_local std::vector<Word> Pcs(Max);
  static thread_local std::vector<uint8_t> Kinds(Max);
  unwind::Trace Native{S.Pcs.data(), S.Kinds.data(), S.Pcs.size()};
  Native.Sps = S.Sps.data();
  auto [Count, End] =
      python::Frames(Facts, Memory, name, this)
          .splice(Native, {S.Pcs.size(), S.End}, ThreadPointer,
                  Hints[ThreadPointer], {Pcs.data(), Kinds.data(), Max});
  S = {{Pcs.data(), Pcs.data() + Count},
       {Kinds.data(), Kinds.data() + Count},
       {},
       End};
}

} // namespace fpchain::process
