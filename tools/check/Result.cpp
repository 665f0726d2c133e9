#include "check/Result.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/JSON.h"
#include <climits>
#include <map>

using namespace llvm;

namespace fpchain::check {

Tally FileResult::tally() const {
  Tally T;
  T.Total = Functions.size();
  for (const ReportedFunction &F : Functions) {
    ++(F.IsExcepted ? T.Excepted : T.ByVerdict[size_t(F.Is)]);
    T.TransparentCallers +=
        !F.IsExcepted && F.Is == Verdict::Transparent && !F.Findings.empty();
    T.NotByFpchain += !F.IsByFpchain;
  }
  return T;
}

bool isWorse(const ReportedFunction &A, const ReportedFunction &B) {
  auto Rank = [](const ReportedFunction &F) {
    return std::tuple(!F.Findings.empty(), !F.IsExcepted, F.Is, F.Size);
  };
  auto Place = [](const ReportedFunction &F) {
    return std::tie(F.Member, F.At.Section, F.At.Address);
  };
  return Rank(A) != Rank(B) ? Rank(A) > Rank(B) : Place(A) < Place(B);
}

static std::string hex(uint64_t N) { return "0x" + utohexstr(N, true); }

static std::string counted(size_t N, StringRef Noun) {
  return (Twine(N) + " " + Noun + (N == 1 ? "" : "s")).str();
}

/// Names come from the file, and must not steer the terminal.
static std::string printable(StringRef Name, size_t Longest = 160) {
  std::string Text = Name.take_front(Longest).str();
  std::replace_if(
      Text.begin(), Text.end(), [](uint8_t C) { return C < ' ' || C == 0x7f; },
      '?');
  return Name.size() > Longest ? Text + "..." : Text;
}

static void printSummary(raw_ostream &OS, const FileResult &File) {
  Tally T = File.tally();
  OS << printable(File.Path, PATH_MAX) << ": ";
  if (!T.Total) {
    OS << "no code\n";
    return;
  }
  OS << counted(T.Total, "function") << " (" << File.Target;
  if (File.Layout != File.Target)
    OS << ", " << File.Layout;
  size_t Breaks = T[Verdict::Breaks];
  OS << "): " << Breaks << (Breaks == 1 ? " breaks" : " break")
     << " the chain, " << T[Verdict::Undecided] << " undecided, "
     << T[Verdict::Transparent] << " transparent";
  if (T.TransparentCallers)
    OS << " (" << counted(T.TransparentCallers, "caller") << ")";
  OS << ", " << T[Verdict::Keeps]
     << (T[Verdict::Keeps] == 1 ? " keeps" : " keep") << " it";
  if (T.Excepted)
    OS << ", " << T.Excepted << " excepted";
  OS << '\n';
}

static void printName(raw_ostream &OS, const ReportedFunction &F) {
  OS << (F.Name.empty() ? hex(F.At.Address) : printable(demangle(F.Name)));
  if (!F.Member.empty())
    OS << " in " << printable(F.Member);
  OS << '\n';
}

static void printOrigin(raw_ostream &OS, const FileResult &File, bool ShowAll) {
  Tally T = File.tally();
  size_t Others = T.NotByFpchain, Listed = 0;
  OS << "  fpchain compiled " << T.Total - Others << " of them"
     << (Others && Others < T.Total ? ", but not:\n" : "\n");
  if (Others == T.Total)
    return;
  for (const ReportedFunction &F : File.Functions)
    if (!F.IsByFpchain && (++Listed <= ShownFunctions || ShowAll))
      printName(OS << "    ", F);
  if (Others > ShownFunctions && !ShowAll)
    OS << "    and " << Others - ShownFunctions << " more, which --all lists\n";
}

static void printFunction(raw_ostream &OS, const ReportedFunction &F,
                          bool ShowAll) {
  OS << "  "
     << (F.IsKnown      ? "known"
         : F.IsExcepted ? "excepted"
                        : verdictName(F.Is))
     << ": ";
  printName(OS, F);
  for (const ReportedFinding &Found : F.Findings) {
    OS << "    ";
    if (!Found.At.Section.empty())
      OS << printable(Found.At.Section) << '+';
    OS << hex(Found.At.Address);
    if (!Found.Symbol.empty())
      OS << " <" << (Found.Symbol == F.Name ? "" : printable(Found.Symbol))
         << '+' << hex(Found.SymbolOffset) << '>';
    if (!Found.Instruction.empty())
      OS << "  " << printable(Found.Instruction);
    if (Found.SourceLine)
      OS << "  at " << printable(Found.SourceFile) << ':' << Found.SourceLine;
    OS << "\n      " << Found.Message << " [" << describe(Found.What).Id
       << "]\n";
    if (!ShowAll)
      break;
  }
}

void printText(raw_ostream &OS, ArrayRef<FileResult> Files, bool ShowAll,
               bool ShowOrigin) {
  for (const FileResult &File : Files) {
    if (!File.isChecked())
      continue;
    printSummary(OS, File);
    size_t Listed = 0;
    std::map<std::pair<Problem, StringRef>, size_t> Fixes;
    for (const ReportedFunction &F : File.Functions) {
      if (F.Findings.empty() || (F.IsExcepted && !ShowAll))
        continue;
      if (++Listed <= ShownFunctions || ShowAll)
        printFunction(OS, F, ShowAll);
      if (!F.IsExcepted)
        ++Fixes[{F.Findings.front().What, F.Findings.front().Fix}];
    }
    if (Listed > ShownFunctions && !ShowAll)
      OS << "  and " << Listed - ShownFunctions << " more, which --all lists\n";
    for (const auto &[Fix, Count] : Fixes)
      OS << "  fix for " << describe(Fix.first).Id << " ("
         << counted(Count, "function") << "): " << Fix.second << '\n';
    if (ShowOrigin && !File.Functions.empty())
      printOrigin(OS, File, ShowAll);
  }
}

/// Writes null for an empty string.
static void text(json::OStream &Out, StringRef Key, StringRef Value) {
  if (Value.empty())
    Out.attribute(Key, nullptr);
  else if (json::isUTF8(Value))
    Out.attribute(Key, Value);
  else
    Out.attribute(Key, json::fixUTF8(Value));
}

static void writeFinding(json::OStream &Out, const ReportedFinding &Found) {
  text(Out, "problem", describe(Found.What).Id);
  text(Out, "message", Found.Message);
  Out.attribute("address", Found.At.Address);
  text(Out, "section", Found.At.Section);
  text(Out, "symbol", Found.Symbol);
  Out.attribute("offset", Found.SymbolOffset);
  text(Out, "instruction", Found.Instruction);
  text(Out, "source", Found.SourceFile);
  Out.attribute("line",
                Found.SourceLine ? json::Value(Found.SourceLine) : nullptr);
  text(Out, "fix", Found.Fix);
}

static void writeFunction(json::OStream &Out, const ReportedFunction &F) {
  text(Out, "name", F.Name);
  text(Out, "verdict", verdictName(F.Is));
  Out.attribute("excepted", F.IsExcepted);
  text(Out, "member", F.Member);
  text(Out, "section", F.At.Section);
  Out.attribute("address", F.At.Address);
  Out.attribute("size", F.Size);
  Out.attribute("by_fpchain", F.IsByFpchain);
  Out.attributeArray("findings", [&] {
    for (const ReportedFinding &Found : F.Findings)
      Out.object([&] { writeFinding(Out, Found); });
  });
}

static void writeFile(json::OStream &Out, const FileResult &File, bool Strict) {
  Tally T = File.tally();
  text(Out, "path", File.Path);
  text(Out, "needed_by", File.NeededBy);
  text(Out, "error", File.Error);
  text(Out, "target", File.Target);
  text(Out, "layout", File.Layout);
  Out.attribute("passes", !File.hasNewError() && !T.fails(Strict));
  Out.attributeObject("summary", [&] {
    Out.attribute("functions", T.Total);
    for (Verdict V : {Verdict::Breaks, Verdict::Undecided, Verdict::Transparent,
                      Verdict::Keeps})
      Out.attribute(verdictName(V), T[V]);
    Out.attribute("excepted", T.Excepted);
    Out.attribute("transparent_callers", T.TransparentCallers);
    Out.attribute("not_by_fpchain", T.NotByFpchain);
  });
  Out.attributeArray("functions", [&] {
    for (const ReportedFunction &F : File.Functions)
      Out.object([&] { writeFunction(Out, F); });
  });
}

void printJson(raw_ostream &OS, ArrayRef<FileResult> Files, bool Strict) {
  json::OStream Out(OS, /*IndentSize=*/1);
  Out.object([&] {
    Out.attribute("version", 1);
    Out.attributeArray("files", [&] {
      for (const FileResult &File : Files)
        Out.object([&] { writeFile(Out, File, Strict); });
    });
  });
  OS << '\n';
}

} // namespace fpchain::check
