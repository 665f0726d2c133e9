// Turns locations into frames, with one module's symbols open at a time.
#include "Binaries.h"
#include "Console.h"
#include "Symbols.h"
#include "Verdict.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpchain::report {
namespace {

/// Stores each function of a module once.
class FrameWriter {
public:
  explicit FrameWriter(Profile &P) : P(P) {}
  void write(Location &L, const Description &D);

private:
  uint32_t functionOf(const Description &D, const SourceFrame *F);

  Profile &P;
  StringMap<uint32_t> Known;
};

} // namespace

/// \p F is null for code with no name.
uint32_t FrameWriter::functionOf(const Description &D, const SourceFrame *F) {
  auto [Entry, IsNew] = Known.try_emplace(
      F ? D.Library + '\0' + F->Name + '\0' + F->File : D.Library);
  if (!IsNew)
    return Entry->second;
  auto Intern = [&](StringRef Text) {
    return P.Strings.intern(printable(Text));
  };
  bool IsAsWritten = F && D.Kind == Function::Interpreted && !F->File.empty();
  std::string Name = IsAsWritten ? F->Name
                     : F         ? demangleSymbol(F->Name)
                     : StringRef(D.Library).starts_with("[")
                         ? D.Library
                         : "[" + D.Library + "]";
  return Entry->second = P.addFunction({Intern(Name), Intern(D.Library),
                                        F ? Intern(F->File) : 0, D.Kind, !F});
}

void FrameWriter::write(Location &L, const Description &D) {
  L.FirstFrame = P.Frames.size();
  if (D.Frames.empty())
    P.Frames.push_back({functionOf(D, nullptr), 0, false});
  for (const SourceFrame &F : ArrayRef(D.Frames).take_front(UINT16_MAX))
    P.Frames.push_back({functionOf(D, &F), F.Line, &F != D.Frames.begin()});
  L.NumFrames = P.Frames.size() - L.FirstFrame;
}

static Description describeMarker(Marker Kind) {
  Description D;
  D.Kind =
      Kind == Marker::MissingCaller ? Function::Unmapped : Function::OffCpu;
  D.Library = Kind == Marker::OffCpu       ? "[off-cpu]"
              : Kind == Marker::ShortWaits ? "[short waits]"
                                           : "[missing caller]";
  return D;
}

static void keepSharedFrames(Description &D, const Description &Other) {
  size_t Shared = 0;
  for (auto [Ours, Theirs] : zip(D.Frames, Other.Frames)) {
    if (Ours.Name != Theirs.Name)
      break;
    if (Ours.Line != Theirs.Line)
      Ours.Line = 0;
    ++Shared;
  }
  D.Frames.truncate(Shared);
}

void symbolize(Profile &P, ArrayRef<Event *> Events, Symbolizer &Names) {
  std::vector<bool> IsUsed(P.Locations.size());
  for (const Event *E : Events)
    for (const Stack &S : E->Stacks)
      for (uint32_t Id : S.Locations)
        IsUsed[Id] = true;
  std::vector<std::vector<uint32_t>> ByModule(P.Modules.size());
  for (auto [Id, L] : enumerate(P.Locations))
    if (IsUsed[Id] && !L.NumFrames)
      ByModule[L.Module].push_back(Id);

  uint64_t Done = 0;
  for (auto [M, Ids] : zip(P.Modules, ByModule)) {
    if (Ids.empty())
      continue;
    for (const Binary &B : Names.files().all(M))
      append_range(M.Code, B.Code);
    FrameWriter Frames(P);
    for (uint32_t Id : Ids) {
      if (Done++ % 64 == 0)
        showProgress("finding names", Done, P.Locations.size());
      Location &L = P.Locations[Id];
      Description D = M.Kind == Module::Marker
                          ? describeMarker(Marker(L.Offset))
                          : Names.describe(M, L.Offset, L.IsReturnAddress);
      if (auto Others = P.OtherSites.find(Id); Others != P.OtherSites.end())
        for (uint64_t Offset : Others->second)
          keepSharedFrames(D, Names.describe(M, Offset, L.IsReturnAddress));
      L.StartsThread = D.Kind != Function::Kernel && M.Kind != Module::Python &&
                       startsThread(D, L);
      Frames.write(L, D);
    }
    Names.release();
  }
}

} // namespace fpchain::report
