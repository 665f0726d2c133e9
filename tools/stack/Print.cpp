#include "Print.h"

#include "Console.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using fpchain::report::printable;

namespace fpchain::stack {
namespace {

struct NamedFrame {
  uint64_t Pc;
  std::string Function, Module, File;
  unsigned Line;
  bool IsInlined;
};

} // namespace

static report::Description describe(const Snapshot &S,
                                    report::Symbolizer &Names, uint64_t Pc,
                                    uint8_t Kind) {
  bool IsReturn = fpchain_is_return_address(Kind);
  const process::Region *R = S.Space.find(Pc - IsReturn);
  report::Module M;
  report::Description D;
  if (R && R->File) {
    M.Path = R->File->path().empty() ? process::withoutDeletedMark(R->Path)
                                     : R->File->path();
    // It was read from memory, so a file at its path is another.
    M.WasDeleted = R->File->path().empty() && R->Inode;
    M.BuildId = toHex(R->File->buildId(), /*LowerCase=*/true);
    M.Extents = {{R->Offset, R->End - R->Start}};
    D = Names.describe(M, Pc - R->Start + R->Offset, IsReturn);
  } else {
    M.Kind = Kind == FPCHAIN_ENTRY_INTERPRETED ? report::Module::Bytecode
                                               : report::Module::Anonymous;
    M.Pids = {uint32_t(S.Pid)};
    D = Names.describe(M, Pc, IsReturn);
  }
  if (R && StringRef(R->Path).starts_with("/"))
    D.Library = sys::path::filename(process::withoutDeletedMark(R->Path));
  return D;
}

/// Innermost first.
static std::vector<NamedFrame>
nameFrames(const Snapshot &S, report::Symbolizer &Names, const Thread &T) {
  std::vector<NamedFrame> Frames;
  for (auto [Pc, Kind] : zip(T.Frames.Pcs, T.Frames.Kinds)) {
    if (const process::PythonSite *Site = S.Space.pythonSiteAt(Pc)) {
      Frames.push_back({Pc, printable(Site->Function), "[python]",
                        printable(Site->File), Site->Line, false});
      continue;
    }
    report::Description D = describe(S, Names, Pc, Kind);
    std::string Module = printable(D.Library);
    if (D.Frames.empty())
      Frames.push_back({Pc, "??", Module, "", 0, false});
    for (const report::SourceFrame &F : reverse(D.Frames))
      Frames.push_back({Pc, printable(report::demangleSymbol(F.Name)), Module,
                        printable(F.File), F.Line, &F != D.Frames.begin()});
  }
  return Frames;
}

/// As fpchain_end_name has it.
static StringRef endName(const Thread &T) {
  constexpr StringLiteral Names[] = {"complete", "buffer full", "unknown code",
                                     "corrupt", "copy exhausted"};
  return Names[T.Frames.End];
}

void printText(const Snapshot &S, report::Symbolizer &Names, raw_ostream &OS) {
  ListSeparator Gap("\n");
  for (const Thread &T : S.Threads) {
    OS << Gap << "Thread " << T.Tid << " (" << printable(T.Name) << ')';
    if (S.Signal && &T == &S.Threads.front())
      OS << ", signal " << S.Signal << " (" << strsignal(S.Signal) << ')';
    OS << '\n';
    unsigned PcWidth = 2 + 2 * S.Space.machine().WordBytes;
    for (const auto &[Index, F] : enumerate(nameFrames(S, Names, T))) {
      OS << formatv("#{0,-3} ", Index) << format_hex(F.Pc, PcWidth) << ' '
         << F.Function << (F.IsInlined ? " [inlined]" : "");
      if (F.Line)
        OS << " at " << F.File << ':' << F.Line;
      OS << " in " << F.Module << '\n';
    }
    if (!T.Frames.isWhole())
      OS << "     the stack ends early: " << endName(T) << '\n';
  }
}

static json::Value toJson(const NamedFrame &F) {
  json::Object Frame{{"pc", "0x" + utohexstr(F.Pc, /*LowerCase=*/true)},
                     {"function", F.Function},
                     {"module", F.Module}};
  if (F.Line) {
    Frame["file"] = F.File;
    Frame["line"] = F.Line;
  }
  if (F.IsInlined)
    Frame["inlined"] = true;
  return Frame;
}

void printJson(const Snapshot &S, report::Symbolizer &Names, raw_ostream &OS) {
  json::Array Threads;
  for (const Thread &T : S.Threads)
    Threads.push_back(json::Object{
        {"tid", T.Tid},
        {"name", printable(T.Name)},
        {"end", endName(T)},
        {"frames", json::Array(map_range(nameFrames(S, Names, T), toJson))}});
  OS << formatv("{0:2}\n",
                json::Value(json::Object{{"threads", std::move(Threads)}}));
}

} // namespace fpchain::stack
