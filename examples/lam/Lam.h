// Lam is a small functional language, and lamc its compiler. It shows what a
// toolchain does to offer frame pointers. Read it in this order:
//
//   configure     the opt-in: which compiler turns our IR into a program
//   CodeGen.cpp   the convention, tail calls, handlers and calls to C
//   runtime.c     the way back from C
//   Driver.cpp    -p
//
// Parser.cpp has the grammar, and nothing about frames.
#ifndef LAM_H
#define LAM_H

#include <cstdint>
#include <string>
#include <vector>

namespace lam {

/// Every argument travels in a register. LAM_MAX_ARGUMENTS is the same.
constexpr size_t MaxArguments = 6;

struct Position {
  unsigned Line = 1, Column = 1;
};

/// Thrown at the first mistake in a program.
struct Error {
  Position At;
  std::string Message;
};

struct Parameter {
  std::string Name;
  bool IsFunction = false; ///< An extern takes a function here, not an integer.
};

struct Expr {
  enum KindType {
    Number,   // Value
    Variable, // Text
    Binary,   // Operands[0] Text Operands[1]
    Call,     // Operands[0] ( Operands[1...] )
    If,       // if Operands[0] then Operands[1] else Operands[2]
    Let,      // let Text = Operands[0] in Operands[1]
    Function, // fun Text ( Parameters ) = Operands[0]; Text may be empty
    Extern,   // extern Text ( Parameters )
    Raise,    // raise Operands[0]
    Try       // try Operands[0] catch Text -> Operands[1]
  };
  KindType Kind;
  Position At;
  std::string Text = {};
  std::vector<Expr> Operands = {};
  std::vector<Parameter> Parameters = {};
  int64_t Value = 0;
  unsigned Height = 0;
};

/// Returns the program's functions and externs.
std::vector<Expr> parse(const std::string &Source);

/// Returns LLVM IR, which is the same with and without frame pointers.
std::string generate(const std::vector<Expr> &Program, const std::string &Path);

/// What configure decided; it writes the definition.
struct Configuration {
  bool HasFramePointers;
  std::vector<std::string> Compiler, Libraries;
  std::string SourceDirectory;
};
extern const Configuration Config;

} // namespace lam

#endif
