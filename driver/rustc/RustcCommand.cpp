#include "RustcCommand.h"

using namespace fpchain::driver;

/// rustc's argument files hold one argument a line.
static Arguments expandArgumentFiles(const Arguments &Args) {
  Arguments Expanded;
  for (const std::string &Arg : Args) {
    if (!startsWith(Arg, "@")) {
      Expanded.push_back(Arg);
      continue;
    }
    for (std::string Line : split(readFile(Arg.substr(1)).value_or(""), '\n')) {
      if (endsWith(Line, "\r"))
        Line.pop_back();
      Expanded.push_back(Line);
    }
  }
  return Expanded;
}

RustcCommand::RustcCommand(const Arguments &Given) {
  auto Next = Given.begin();
  for (; Next != Given.end() && !startsWith(*Next, "-") &&
         !startsWith(*Next, "@") && !endsWith(*Next, ".rs");
       ++Next) {
    std::string Program = findProgram(*Next);
    if (Program.empty() && !Compiler.empty())
      break;
    // cargo may have this program as both of its wrappers.
    if (realPath(Program) != realPath("/proc/self/exe"))
      Compiler.push_back(*Next);
  }
  // Then it stands in for rustc, and not in front of it.
  if (Compiler.empty())
    Compiler = {"rustc"};
  Rest.assign(Next, Given.end());

  for (const std::string &Arg : expandArgumentFiles(Rest)) {
    if (!Expanded.empty() && has({"-C", "-Z"}, Expanded.back()))
      Expanded.back() += Arg;
    else if (auto Option = after(Arg, "--codegen"))
      Expanded.push_back("-C" + Option->erase(0, 1));
    else
      Expanded.push_back(Arg);
  }
  // In the name of such an option, rustc takes an underscore for a hyphen.
  for (std::string &Arg : Expanded)
    if (startsWith(Arg, "-C") || startsWith(Arg, "-Z"))
      std::replace(Arg.begin(), std::find(Arg.begin(), Arg.end(), '='), '_',
                   '-');
}

Arguments RustcCommand::values(const std::string &Name) const {
  Arguments Values;
  for (size_t I = 0; I < Expanded.size(); ++I)
    if (auto Value = after(Expanded[I], Name + '='))
      Values.push_back(*Value);
    else if (Expanded[I] == Name && startsWith(Name, "-C"))
      Values.emplace_back("yes");
    else if (Expanded[I] == Name && I + 1 < Expanded.size())
      Values.push_back(Expanded[++I]);
  return Values;
}

std::string RustcCommand::value(const std::string &Name) const {
  Arguments Values = values(Name);
  return Values.empty() ? "" : Values.back();
}

bool RustcCommand::asksVerboseVersion() const { return has(Expanded, "-vV"); }

bool RustcCommand::onlyAsks() const {
  // These two are printed while rustc links.
  for (const std::string &Request : values("--print"))
    if (!startsWith(Request, "native-static-libs") &&
        !startsWith(Request, "link-args"))
      return true;
  for (const char *Flag : {"--version", "-V", "-Vv", "--help", "-h"})
    if (has(Expanded, Flag))
      return true;
  return Expanded.empty() || !values("--explain").empty();
}

std::string RustcCommand::dependencyFile() const {
  for (const std::string &List : values("--emit"))
    for (const std::string &Kind : split(List, ',')) {
      if (auto Path = after(Kind, "dep-info="))
        return *Path;
      if (Kind != "dep-info")
        continue;
      if (List == Kind && !value("-o").empty())
        return value("-o");
      std::string Folder = value("--out-dir");
      return (Folder.empty() ? "" : Folder + '/') + value("--crate-name") +
             value("-Cextra-filename") + ".d";
    }
  return "";
}
