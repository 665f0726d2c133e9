// Translates Lam to LLVM IR.
//
// A value is one word: 2n+1 for the integer n, or the address of a closure,
// which holds its code, its number of parameters, and the values it captured.
//
// Every function has the same type and uses ghccc, which pins each parameter to
// a register and saves none: the closure in r13, the first argument in rbp, and
// so on. One type lets any call be a musttail call.
//
// rbp is the frame register, so with frame pointers forced on, stock LLVM
// silently overwrites that first argument. fpchain moves it to another register
// instead. Nothing in this file depends on whether frame pointers are enabled.
#include "Module.h"

#include <cctype>
#include <filesystem>
#include <map>
#include <utility>

namespace lam {
namespace {

using std::string;

const char *const Prelude = R"(declare ptr @lam_allocate(i64) nounwind
declare void @lam_fail(ptr, ptr) noreturn nounwind cold
declare i32 @fpchain_push_handler(ptr) returns_twice nounwind
declare void @fpchain_pop_handler(ptr) nounwind
declare void @fpchain_raise(ptr) noreturn nounwind

; C cannot call a ghccc function, so runtime.c comes in through this one.
define i64 @lam_enter(ptr %f, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %g) uwtable {
  %code = load ptr, ptr %f
  %result = call ghccc i64 %code(ptr %f, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %g)
  ret i64 %result
}
)";

struct Global {
  std::vector<Parameter> Parameters;
  string Symbol;
  bool IsExtern;
};

/// A function that is being translated.
struct Scope {
  Scope *Outer;
  string Name;
  Body Code;
  std::vector<std::pair<string, string>> Locals = {}; // innermost last
  std::map<string, string> Captured = {};
  std::vector<string> ToCapture = {}; ///< Values of the outer function.
};

class Generator {
public:
  explicit Generator(const string &Path) : Path(Path), M(Path) {
    // As in OCaml, the file's name keeps our symbols apart from C's.
    for (unsigned char C : std::filesystem::path(Path).stem().string())
      Unit += isalnum(C) ? C : '_';
  }

  string run(const std::vector<Expr> &Program) {
    M.add("source_filename = ", quote(Path), '\n', Prelude);
    declare({Expr::Extern, {}, "print", {}, {{"n"}}}, "lam_print");
    declare({Expr::Extern, {}, "arg", {}, {{"index"}, {"default"}}}, "lam_arg");
    for (const Expr &E : Program) {
      bool IsExtern = E.Kind == Expr::Extern;
      if (IsExtern && (!E.Text.find("lam_") || !E.Text.find("fpchain_")))
        throw Error{E.At, "'" + E.Text + "' belongs to the runtime"};
      declare(E, IsExtern ? E.Text : Unit + "." + E.Text);
    }
    auto Main = Globals.find("main");
    if (Main == Globals.end() || Main->second.IsExtern ||
        !Main->second.Parameters.empty())
      throw Error{{}, "the program needs a 'fun main()'"};
    for (const Expr &E : Program)
      if (E.Kind == Expr::Function)
        define(E, Globals[E.Text].Symbol);
    M.add("@lam_main = constant ptr ", closureOf(Main->second.Symbol));
    return M.finish();
  }

private:
  Body &code() { return Current->Code; }
  static string closureOf(const string &Name) {
    return "@" + quote(Name + "$");
  }
  static string wordOf(const string &Pointer) {
    return "ptrtoint (ptr " + Pointer + " to i64)";
  }

  void declare(const Expr &E, const string &Symbol) {
    bool IsExtern = E.Kind == Expr::Extern;
    if (!Globals.insert({E.Text, {E.Parameters, Symbol, IsExtern}}).second)
      throw Error{E.At, "'" + E.Text + "' is already defined"};
    string Types;
    for (size_t I = 0; I < E.Parameters.size(); ++I)
      Types += I ? ", i64" : "i64";
    if (IsExtern)
      M.add("declare i64 @", Symbol, "(", Types, ") nobuiltin");
  }

  // Functions and variables

  /// Returns the values that the function captures.
  std::vector<string> define(const Expr &E, const string &Name) {
    Scope S{Current, Name, Body(M, Name, E.At)};
    Current = &S;
    if (S.Outer) // a local function reaches itself through its closure
      S.Locals.emplace_back(E.Text, code().value("ptrtoint ptr %self to i64"));
    string Head = "ghccc i64 @" + quote(Name) + "(ptr %self";
    for (size_t I = 0; I < MaxArguments; ++I)
      Head += cat(", i64 %a", I);
    for (size_t I = 0; I < E.Parameters.size(); ++I)
      S.Locals.emplace_back(E.Parameters[I].Name, cat("%a", I));
    translate(E.Operands[0], /*IsTail=*/true);
    code().define(Head + ") nounwind uwtable");
    Current = S.Outer;
    if (S.ToCapture.empty())
      M.add(closureOf(Name), " = private constant {ptr, i64} {ptr @",
            quote(Name), ", i64 ", E.Parameters.size(), "}, align 8");
    return S.ToCapture;
  }

  string closure(const Expr &E) {
    string Name = cat(Current->Name, ".", E.Text.empty() ? "fun" : E.Text);
    if (unsigned Uses = ++LocalNames[Name]; Uses > 1)
      Name += cat(".", Uses);
    std::vector<string> Words = define(E, Name);
    if (Words.empty())
      return wordOf(closureOf(Name));
    Words.insert(Words.begin(),
                 {wordOf("@" + quote(Name)), cat(E.Parameters.size())});
    string Memory =
        code().value("call ptr @lam_allocate(i64 ", Words.size(), ")");
    for (size_t I = 0; I < Words.size(); ++I)
      code().emit("store i64 ", Words[I], ", ptr ",
                  code().value("getelementptr i64, ptr ", Memory, ", i64 ", I));
    return code().value("ptrtoint ptr ", Memory, " to i64");
  }

  /// Returns a local's value, captured if need be; empty if there is none.
  string local(Scope *S, const string &Name) {
    if (!S)
      return "";
    for (auto Each = S->Locals.rbegin(); Each != S->Locals.rend(); ++Each)
      if (Each->first == Name)
        return Each->second;
    string &Value = S->Captured[Name];
    if (string Outer = Value.empty() ? local(S->Outer, Name) : "";
        !Outer.empty()) {
      string Slot = S->Code.entryValue("getelementptr i64, ptr %self, i64 ",
                                       2 + S->ToCapture.size());
      Value = S->Code.entryValue("load i64, ptr ", Slot);
      S->ToCapture.push_back(Outer);
    }
    return Value;
  }

  /// Returns the global that \p E names, or null if it is something else.
  const Global *global(const Expr &E) {
    if (E.Kind != Expr::Variable || !local(Current, E.Text).empty())
      return nullptr;
    if (!Globals.count(E.Text))
      throw Error{E.At, "'" + E.Text + "' is not defined"};
    return &Globals[E.Text];
  }

  string variable(const Expr &E) {
    const Global *G = global(E);
    if (G && G->IsExtern)
      throw Error{E.At, "the C function '" + E.Text + "' can only be called; " +
                            "wrap it in a 'fun' to pass it on"};
    return G ? wordOf(closureOf(G->Symbol)) : local(Current, E.Text);
  }

  // Integers

  void require(const string &Condition, const string &Otherwise) {
    string Good = code().label(), Bad = code().label();
    code().emit("br i1 ", Condition, ", label ", Good, ", label ", Bad);
    code().begin(Bad);
    string Where = cat(Path, ":", code().At.Line, ":", code().At.Column);
    code().emit("call void @lam_fail(ptr ", M.string(Where), ", ptr ",
                M.string(Otherwise), ")");
    code().emit("unreachable");
    code().begin(Good);
  }

  string integer(const Expr &E) {
    string Word = translate(E);
    require(code().value("trunc i64 ", Word, " to i1"),
            "expected an integer, but found a function");
    return code().value("ashr i64 ", Word, ", 1");
  }

  string function(const Expr &E) {
    string Word = translate(E);
    require(code().value("icmp eq i64 0, ", code().value("and i64 1, ", Word)),
            "expected a function, but found an integer");
    return Word;
  }

  string tag(const string &Integer) {
    return code().value("or i64 1, ", code().value("shl i64 ", Integer, ", 1"));
  }

  string arithmetic(const Expr &E) {
    static const std::map<string, string> Instructions = {
        {"+", "add"},       {"-", "sub"},      {"*", "mul"},
        {"/", "sdiv"},      {"%", "srem"},     {"==", "icmp eq"},
        {"!=", "icmp ne"},  {"<", "icmp slt"}, {">", "icmp sgt"},
        {"<=", "icmp sle"}, {">=", "icmp sge"}};
    const string &Instruction = Instructions.at(E.Text);
    string Left = integer(E.Operands[0]), Right = integer(E.Operands[1]);
    if (E.Text == "/" || E.Text == "%")
      require(code().value("icmp ne i64 0, ", Right), "division by zero");
    string Result = code().value(Instruction, " i64 ", Left, ", ", Right);
    if (Instruction.front() == 'i')
      Result = code().value("zext i1 ", Result, " to i64");
    return tag(Result);
  }

  // Calls

  /// An ordinary call. C leaves rbp alone, and LLVM keeps what is live.
  string callC(const Global &G, const Expr &E) {
    string Arguments;
    for (size_t I = 0; I < G.Parameters.size(); ++I) {
      const Expr &Argument = E.Operands[I + 1];
      Arguments += I ? ", i64 " : "i64 ";
      Arguments +=
          G.Parameters[I].IsFunction ? function(Argument) : integer(Argument);
    }
    return tag(code().value("call i64 @", G.Symbol, "(", Arguments, ")"));
  }

  string call(const Expr &E, bool IsTail) {
    size_t Count = E.Operands.size() - 1;
    const Global *G = global(E.Operands[0]);
    if (G && G->Parameters.size() != Count)
      throw Error{E.At, cat("'", E.Operands[0].Text, "' takes ",
                            G->Parameters.size(), " argument(s), not ", Count)};
    if (G && G->IsExtern)
      return finish(callC(*G, E), IsTail);

    string Self = "poison", Target = G ? "@" + quote(G->Symbol) : "";
    if (!G) {
      Self = code().value("inttoptr i64 ", function(E.Operands[0]), " to ptr");
      string Arity =
          code().value("load i64, ptr ", code().value("getelementptr i64, ptr ",
                                                      Self, ", i64 1"));
      require(code().value("icmp eq i64 ", Arity, ", ", Count),
              cat("this function does not take ", Count, " argument(s)"));
      Target = code().value("load ptr, ptr ", Self);
    }
    string Arguments = "ptr " + Self;
    for (size_t I = 1; I <= MaxArguments; ++I)
      Arguments +=
          ", i64 " + (I <= Count ? translate(E.Operands[I]) : "poison");
    // A tail call pops this function's record before it jumps, so a profile
    // shows the callee under this function's caller.
    return finish(code().value(IsTail ? "musttail " : "", "call ghccc i64 ",
                               Target, "(", Arguments, ")"),
                  IsTail);
  }

  // Control

  template <typename First, typename Second>
  string branch(const string &Condition, bool IsTail, First Then, Second Else) {
    string Yes = code().label(), No = code().label(), Join = code().label();
    code().emit("br i1 ", Condition, ", label ", Yes, ", label ", No);
    auto Arm = [&](const string &Label, auto Translate) {
      code().begin(Label);
      string Value = Translate();
      if (!IsTail)
        code().emit("br label ", Join);
      return cat("[", Value, ", ", code().Block, "]");
    };
    string FromYes = Arm(Yes, Then), FromNo = Arm(No, Else);
    if (IsTail)
      return "";
    code().begin(Join);
    return code().value("phi i64 ", FromYes, ", ", FromNo);
  }

  /// `a && b` is `if a then b else 0`, and `a || b` is `if a then 1 else b`.
  string condition(const Expr &E, bool IsTail) {
    Expr Zero{Expr::Number, E.At}, One = Zero;
    One.Value = 1;
    const Expr &Then = E.Text == "||" ? One : E.Operands[1];
    const Expr &Else = E.Text == "&&" ? Zero : E.Operands.back();
    return branch(
        code().value("icmp ne i64 0, ", integer(E.Operands[0])), IsTail,
        [&] { return translate(Then, IsTail); },
        [&] { return translate(Else, IsTail); });
  }

  /// The push returns a second time after a raise, which has by then restored
  /// both the stack pointer and the frame register. The body makes no tail
  /// call, since the handler lies in this frame; the catch arm may.
  string handle(const Expr &E, bool IsTail) {
    string Handler = code().entryValue("alloca [24 x i64], align 8");
    string Raised = code().value("call i32 @fpchain_push_handler(ptr ", Handler,
                                 ") returns_twice");
    auto Attempt = [&] {
      string Value = translate(E.Operands[0]);
      code().emit("call void @fpchain_pop_handler(ptr ", Handler, ")");
      return finish(Value, IsTail);
    };
    auto Catch = [&] {
      return bind(E, code().value("load volatile i64, ptr ", Handler), IsTail);
    };
    return branch(code().value("icmp eq i32 0, ", Raised), IsTail, Attempt,
                  Catch);
  }

  string raise(const Expr &E) {
    code().emit(
        "call void @fpchain_raise(ptr ",
        code().value("inttoptr i64 ", translate(E.Operands[0]), " to ptr"),
        ")");
    code().emit("unreachable");
    code().begin(code().label());
    return "poison";
  }

  string bind(const Expr &E, const string &Value, bool IsTail) {
    Current->Locals.emplace_back(E.Text, Value);
    string Result = translate(E.Operands[1], IsTail);
    Current->Locals.pop_back();
    return Result;
  }

  string finish(const string &Value, bool IsTail) {
    if (IsTail)
      code().emit("ret i64 ", Value);
    return Value;
  }

  /// Returns the value of \p E; in tail position, returns from the function.
  string translate(const Expr &E, bool IsTail = false) {
    Position Outer = std::exchange(code().At, E.At);
    string Value = dispatch(E, IsTail);
    code().At = Outer;
    return Value;
  }

  string dispatch(const Expr &E, bool IsTail) {
    switch (E.Kind) {
    case Expr::Number:
      return finish(cat(E.Value * 2 + 1), IsTail);
    case Expr::Variable:
      return finish(variable(E), IsTail);
    case Expr::Binary:
      return E.Text == "&&" || E.Text == "||" ? condition(E, IsTail)
                                              : finish(arithmetic(E), IsTail);
    case Expr::Call:
      return call(E, IsTail);
    case Expr::If:
      return condition(E, IsTail);
    case Expr::Let:
      return bind(E, translate(E.Operands[0]), IsTail);
    case Expr::Raise:
      return finish(raise(E), IsTail);
    case Expr::Try:
      return handle(E, IsTail);
    default:
      return finish(closure(E), IsTail);
    }
  }

  string Path, Unit;
  Module M;
  std::map<string, Global> Globals;
  std::map<string, unsigned> LocalNames;
  Scope *Current = nullptr;
};

} // namespace

string generate(const std::vector<Expr> &Program, const string &Path) {
  return Generator(Path).run(Program);
}

} // namespace lam
