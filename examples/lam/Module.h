// Collects the text of an LLVM module, with the line tables that let a profiler
// show inlined functions.
#ifndef LAM_MODULE_H
#define LAM_MODULE_H

#include "Lam.h"

#include <sstream>

namespace lam {

template <typename... Parts> std::string cat(const Parts &...Each) {
  std::ostringstream Text;
  (Text << ... << Each);
  return Text.str();
}

/// Returns \p Text as an IR string.
inline std::string quote(const std::string &Text) {
  const char *Hex = "0123456789ABCDEF";
  std::string Result = "\"";
  for (unsigned char C : Text)
    Result += C < ' ' || C > '~' || C == '"' || C == '\\'
                  ? cat('\\', Hex[C / 16], Hex[C % 16])
                  : std::string(1, C);
  return Result + '"';
}

class Module {
public:
  explicit Module(const std::string &Path)
      : Metadata(cat("!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!2}\n"
                     "!0 = distinct !DICompileUnit(language: DW_LANG_C, "
                     "file: !1, emissionKind: LineTablesOnly)\n"
                     "!1 = !DIFile(directory: \"\", filename: ",
                     quote(Path),
                     ")\n!2 = !{i32 2, !\"Debug Info Version\", i32 3}\n"
                     "!3 = !DISubroutineType(types: !{})\n")) {}

  /// Returns a name that nothing else in the module has.
  std::string fresh(const char *Prefix) { return cat(Prefix, ++Count); }

  template <typename... Parts> void add(const Parts &...Each) {
    Text += cat(Each..., '\n');
  }

  std::string string(const std::string &Contents) {
    std::string Name = fresh("@.text");
    add(Name, " = private unnamed_addr constant [", Contents.size() + 1,
        " x i8] c", quote(Contents + '\0'));
    return Name;
  }

  std::string subprogram(const std::string &Name, Position At) {
    std::string Id = fresh("!");
    Metadata += cat(Id, " = distinct !DISubprogram(name: ", quote(Name),
                    ", file: !1, line: ", At.Line,
                    ", type: !3, unit: !0, spFlags: DISPFlagDefinition)\n");
    return Id;
  }

  std::string finish() const { return Text + Metadata; }

private:
  std::string Text, Metadata;
  unsigned Count = 3;
};

/// The instructions of one function.
class Body {
public:
  Body(Module &M, const std::string &Name, Position At)
      : At(At), Subprogram(M.subprogram(Name, At)), M(M) {}

  template <typename... Parts> void emit(const Parts &...Each) {
    Code +=
        cat("  ", Each..., ", !dbg !DILocation(line: ", At.Line,
            ", column: ", At.Column & 0xffff, ", scope: ", Subprogram, ")\n");
  }

  /// Emits an instruction and returns its result.
  template <typename... Parts> std::string value(const Parts &...Each) {
    std::string Name = M.fresh("%v");
    emit(Name, " = ", Each...);
    return Name;
  }

  /// Likewise, but ahead of all other code, where it is known everywhere.
  template <typename... Parts> std::string entryValue(const Parts &...Each) {
    std::string Name = M.fresh("%v");
    Entry += cat("  ", Name, " = ", Each..., '\n');
    return Name;
  }

  std::string label() { return M.fresh("%b"); }
  void begin(const std::string &Label) {
    Code += Label.substr(1) + ":\n";
    Block = Label;
  }

  void define(const std::string &Head) {
    M.add("\ndefine ", Head, " !dbg ", Subprogram, " {\n", Entry, Code, "}");
  }

  Position At;       ///< Where the next instruction comes from.
  std::string Block; ///< The label that was begun last.

private:
  std::string Subprogram, Entry, Code;
  Module &M;
};

} // namespace lam

#endif
