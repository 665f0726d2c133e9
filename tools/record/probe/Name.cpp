#include "record/probe/Name.h"

#include <algorithm>
#include <cxxabi.h>
#include <filesystem>
#include <memory>
#include <numeric>

namespace fpchain::record {

constexpr size_t Nowhere = std::string::npos;

static bool begins(std::string_view Text, std::string_view With) {
  return Text.substr(0, With.size()) == With;
}

static bool dropEnd(std::string_view &Text, std::string_view End) {
  bool Has =
      Text.size() > End.size() && Text.substr(Text.size() - End.size()) == End;
  Text.remove_suffix(Has ? End.size() : 0);
  return Has;
}

static std::string trimmed(std::string Text) {
  constexpr const char *Blanks = " \t\r\n";
  Text.erase(Text.find_last_not_of(Blanks) + 1);
  return Text.erase(0, Text.find_first_not_of(Blanks));
}

/// Removes each part that runs from Open to Close.
static std::string without(std::string Text, std::string_view Open,
                           std::string_view Close) {
  for (size_t At; (At = Text.rfind(Open)) != Nowhere;) {
    size_t End = Text.find(Close, At + Open.size());
    if (End == Nowhere)
      break;
    Text.erase(At, End + Close.size() - At);
  }
  return Text;
}

/// Leaves out what nobody should have to type.
static std::string simplified(const std::string &Name) {
  return without(without(Name, "(anonymous namespace)", "::"), "[abi:", "]");
}

static std::string compact(std::string Name) {
  Name.erase(std::remove(Name.begin(), Name.end(), ' '), Name.end());
  return Name;
}

/// Writes `(const char *)` and `(void)` as a demangler does.
static std::string asDemangled(std::string Name) {
  constexpr std::string_view Const = "const ";
  for (size_t At = 0; (At = Name.find(Const, At + 1)) != Nowhere;) {
    size_t Before = Name.find_last_not_of(' ', At - 1), End = At;
    if (Before == Nowhere || !strchr("(<,", Name[Before]))
      continue;
    for (int Depth = 0;
         End < Name.size() && (Depth || !strchr("*&,)>", Name[End])); ++End)
      Depth += (Name[End] == '<') - (Name[End] == '>');
    Name.insert(End, " const").erase(At, Const.size());
  }
  for (size_t At; (At = Name.find("(void)")) != Nowhere;)
    Name.replace(At, strlen("(void)"), "()");
  return Name;
}

/// Removes a version, and the marks of a compiler's whole copy. A `.cold` or a
/// `.part` is entered from the function itself, so it keeps its mark.
static std::string_view plainSymbol(std::string_view Symbol) {
  Symbol = Symbol.substr(0, Symbol.find('@'));
  while (true) {
    std::string_view Rest =
        Symbol.substr(0, Symbol.find_last_not_of("0123456789") + 1);
    bool IsCopy = false;
    for (const char *Mark : {".constprop.", ".isra.", ".lto_priv.", ".llvm.",
                             ".__uniq.", ".specialized.", ".argprom"})
      IsCopy = IsCopy || dropEnd(Rest, Mark);
    if (!IsCopy)
      return Symbol;
    Symbol = Rest;
  }
}

namespace {
/// `int a::f<T>(long) const` has `a::f<T>`, `(long)` and ` const`.
struct Signature {
  explicit Signature(const std::string &Whole) : Name(Whole) {
    size_t Close = Whole.rfind(')'), At = Close;
    if (Close != Nowhere && Whole.find("::", Close) == Nowhere) {
      for (int Depth = 1; Depth && At;) {
        char C = Whole[--At];
        Depth += (C == ')') - (C == '(');
      }
      Name = Whole.substr(0, At);
      Parameters = Whole.substr(At, Close + 1 - At);
      Qualifiers = Whole.substr(Close + 1);
    }
    size_t Start = 0, End = std::min(Name.find("operator"), Name.size());
    int Depth = 0;
    for (size_t I = 0; I < End; ++I) {
      Depth += bool(strchr("<({", Name[I])) - bool(strchr(">)}", Name[I]));
      if (Name[I] == ' ' && !Depth)
        Start = I + 1;
    }
    Name.erase(0, Start);
  }
  std::string withoutTemplates() const { return without(Name, "<", ">"); }

  std::string Name, Parameters, Qualifiers;
};
} // namespace

/// The first colon that is no part of a C++ name.
static size_t findSeparator(const std::string &Text) {
  for (size_t At = 0; (At = Text.find_first_of(":[(<", At)) != Nowhere; At += 2)
    if (Text[At] != ':' && Text.find('/', At) == Nowhere)
      break;
    else if (Text[At] == ':' && Text[At + 1] != ':')
      return At;
  return Nowhere;
}

FunctionName::FunctionName(const std::string &Typed, const DebugReader *Debug)
    : Text(trimmed(Typed)), Name(Text), Debug(Debug) {
  constexpr size_t MaxBytes = 8192;
  if (Text.size() > MaxBytes)
    throw Failure("a name after --at is longer than 8192 bytes");
  size_t Colon = findSeparator(Text);
  if (Colon != Nowhere) {
    Library = trimmed(Text.substr(0, Colon));
    Name = trimmed(Text.substr(Colon + 1));
  }
  if (Name.empty() || (Colon != Nowhere && Library.empty()))
    throw Failure("--at takes NAME or LIBRARY:NAME, not '" + Typed + "'");
  if (Library.find('/') != Nowhere) {
    std::error_code Ignored;
    LibraryPath = std::filesystem::canonical(Library, Ignored);
  }
  if (begins(Name, "::"))
    Name.erase(0, 2);
  Compact = compact(asDemangled(simplified(Name)));
  Identifier = Signature(simplified(demangle(Name))).withoutTemplates();
  if (size_t Scope = Identifier.rfind("::"); Scope != Nowhere)
    Identifier.erase(0, Scope + 2);
}

bool FunctionName::mayBeIn(const std::string &Path) const {
  if (Library.empty() || Path == Library || Path == LibraryPath)
    return true;
  // The loader maps what a link leads to: libz.so.1.2.13, or libc-2.28.so.
  std::string File = Path.substr(Path.rfind('/') + 1);
  std::string Stem = Library.substr(0, Library.find(".so"));
  for (const std::string &Start : {Library, "lib" + Library, Stem}) {
    if (!begins(File, Start))
      continue;
    const char *Rest = &File[Start.size()];
    if (!*Rest || (*Rest == '-' && isdigit(Rest[1])) ||
        (*Rest == '.' && (Start != Stem || Stem == Library)))
      return true;
  }
  return false;
}

std::string FunctionName::demangle(std::string_view Symbol) const {
  std::string Mangled(Symbol);
  if (!begins(Symbol, "_"))
    return Mangled;
  if (Debug)
    return Debug->Demangle(Mangled);
  int Status;
  std::unique_ptr<char, decltype(&free)> Plain(
      begins(Symbol, "_Z")
          ? abi::__cxa_demangle(Mangled.c_str(), nullptr, nullptr, &Status)
          : nullptr,
      free);
  return Plain ? Plain.get() : Mangled;
}

/// Thunks and parts demangle to names that hold the function's.
static bool isPartOfAnother(std::string_view Symbol) {
  return begins(Symbol, "_ZT") || begins(Symbol, "_ZG") ||
         Symbol.find(".cold") != Nowhere || Symbol.find(".part.") != Nowhere;
}

bool FunctionName::matches(std::string_view Symbol) const {
  // Demangling is slow, and all but operators spell out their identifiers.
  std::string_view Spelled = Identifier;
  Spelled.remove_prefix(begins(Spelled, "~"));
  Spelled = Spelled.substr(Spelled.rfind('.') + 1);
  if (!begins(Symbol, Name) && !begins(Spelled, "operator") &&
      !begins(Spelled, "{") && Symbol.find(Spelled) == Nowhere)
    return false;
  std::string_view Plain = plainSymbol(Symbol);
  // A C function's symbol has no parameters.
  std::string_view Bare = Compact;
  if (Symbol == Name || Plain == Name || (dropEnd(Bare, "()") && Plain == Bare))
    return true;
  if (!begins(Plain, "_") || isPartOfAnother(Plain))
    return false;
  std::string Whole = simplified(demangle(Plain));
  Signature S(Whole);
  for (const std::string &Form :
       {Whole, S.Name + S.Parameters + S.Qualifiers, S.Name + S.Parameters,
        S.Name, S.withoutTemplates()})
    if (compact(Form) == Compact)
      return true;
  return false;
}

/// A swap of two neighbours counts as one edit, and a change of case as none.
static unsigned editDistance(const std::string &A, const std::string &B) {
  std::vector<unsigned> Older(B.size() + 1), Old(Older), Row(Older);
  std::iota(Row.begin(), Row.end(), 0);
  for (size_t I = 1; I <= A.size(); ++I) {
    Older.swap(Old);
    Old.swap(Row);
    Row[0] = I;
    for (size_t J = 1; J <= B.size(); ++J) {
      bool Differs = tolower(uint8_t(A[I - 1])) != tolower(uint8_t(B[J - 1]));
      Row[J] = std::min({Old[J] + 1, Row[J - 1] + 1, Old[J - 1] + Differs});
      if (I > 1 && J > 1 && A[I - 1] == B[J - 2] && A[I - 2] == B[J - 1])
        Row[J] = std::min(Row[J], Older[J - 2] + 1);
    }
  }
  return Row.back();
}

std::optional<FunctionName::Neighbour>
FunctionName::compare(std::string_view Symbol) const {
  if (isPartOfAnother(Symbol))
    return std::nullopt;
  Signature Its(simplified(demangle(plainSymbol(Symbol))));
  Signature Ours(simplified(demangle(Name)));
  std::string Other = Its.withoutTemplates(), Own = Ours.withoutTemplates();
  std::string Shown = Ours.Parameters.empty()
                          ? Other
                          : Its.Name + Its.Parameters + Its.Qualifiers;
  size_t Most = Own.size() < 5 ? 1 : Typo;
  if (Other.size() <= Own.size() + Most && Own.size() <= Other.size() + Most)
    if (unsigned Distance = editDistance(Own, Other); Distance <= Most)
      return Neighbour{Distance, Shown};
  if (std::string_view Scope = Other; dropEnd(Scope, "::" + Identifier))
    return Neighbour{Typo, Shown};
  if (Own.size() > 3 && Other.find(Own) != Nowhere)
    return Neighbour{unsigned(Typo + Other.size() - Own.size()), Shown};
  return std::nullopt;
}

} // namespace fpchain::record
