// Fortran folds names to lower case, so compilers mark their parts in capitals:
//
//   flang      _QMsolverFstepPinner   module solver, host step, procedure inner
//   gfortran   __solver_MOD_step
//
// Both become solver::step and so on, as gdb spells them.
#include "Demangle.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpchain::report {

static bool isIdentifier(StringRef Text) {
  return !Text.empty() && isLower(Text[0]) && all_of(Text, [](char C) {
    return isLower(C) || isDigit(C) || C == '_' || C == '$';
  });
}

static std::optional<std::string> demangleFlang(StringRef Name) {
  if (Name == "Qmain")
    return "MAIN";
  SmallVector<StringRef, 4> Parts;
  char Tag = 0;
  while (!Name.empty() && Tag != 'P') {
    Tag = Name.front();
    StringRef Part = Name.drop_front().take_until(isUpper);
    Name = Name.drop_front(1 + Part.size());
    if (Tag == 'F' && Part.empty()) // the main program has no name here
      Parts.push_back("MAIN");
    else if (StringRef("MSFP").contains(Tag) && isIdentifier(Part))
      Parts.push_back(Part);
    else if (Tag != 'B') // a numbered block
      return std::nullopt;
  }
  if (Tag != 'P' || !Name.empty())
    return std::nullopt;
  return join(Parts, "::");
}

std::optional<std::string> demangleFortran(StringRef Symbol) {
  // Optimizers and OpenMP append to the names of the copies that they make.
  StringRef Name = Symbol.take_front(Symbol.find('.'));
  StringRef Suffix = Symbol.drop_front(Name.size());
  std::optional<std::string> Plain;
  if (Name.consume_front("_Q")) {
    Plain = demangleFlang(Name);
  } else if (Name.consume_front("__")) {
    auto [Scope, Procedure] = Name.split("_MOD_");
    if (isIdentifier(Scope) && isIdentifier(Procedure))
      Plain = (Scope + "::" + Procedure).str();
  }
  if (Plain)
    *Plain += Suffix;
  return Plain;
}

} // namespace fpchain::report
