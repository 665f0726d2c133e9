// program    = { "fun" name parameters "=" sequence | "extern" name parameters
// } sequence   = expression [ ";" sequence ] expression = operand { operator
// operand } operand    = "let" name [ parameters ] "=" sequence "in" sequence
//            | "fun" parameters "->" sequence
//            | "if" sequence "then" expression "else" expression
//            | "try" sequence "catch" name "->" sequence
//            | "raise" expression
//            | "-" operand
//            | ( number | name | "(" sequence ")" ) { "(" arguments ")" }
//
// A comment runs from # to the end of its line.
#include "Lam.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

namespace lam {
namespace {

/// The parser and the code generator recurse over the tree.
constexpr unsigned MaxHeight = 1000;
constexpr int64_t MaxInteger = INT64_MAX >> 1;

bool isDigit(char C) { return C >= '0' && C <= '9'; }
bool isLetter(char C) {
  return C == '_' || ((C | 32) >= 'a' && (C | 32) <= 'z');
}

int precedence(const std::string &Operator) {
  static const std::map<std::string, int> Table = {
      {"||", 1}, {"&&", 2}, {"==", 3}, {"!=", 3}, {"<", 3}, {"<=", 3}, {">", 3},
      {">=", 3}, {"+", 4},  {"-", 4},  {"*", 5},  {"/", 5}, {"%", 5}};
  auto Found = Table.find(Operator);
  return Found == Table.end() ? 0 : Found->second;
}

class Parser {
public:
  explicit Parser(const std::string &Source) : Source(Source) { advance(); }

  std::vector<Expr> program() {
    std::vector<Expr> Definitions;
    while (!Token.empty()) {
      bool IsExtern = accept("extern");
      if (!IsExtern && !accept("fun"))
        expected("'fun' or 'extern'");
      Expr Head{IsExtern ? Expr::Extern : Expr::Function, At, name()};
      Head.Parameters = parameters(IsExtern);
      if (!IsExtern)
        add(Head, after("=").sequence());
      Definitions.push_back(std::move(Head));
    }
    return Definitions;
  }

private:
  char peek() const { return Offset < Source.size() ? Source[Offset] : 0; }

  void advance() {
    for (bool InComment = false; Offset < Source.size(); ++Offset) {
      char C = peek();
      InComment = C == '#' || (InComment && C != '\n');
      if (C == '\n') {
        ++At.Line;
        LineStart = Offset + 1;
      } else if (!InComment && C != ' ' && C != '\t' && C != '\r') {
        break;
      }
    }
    At.Column = Offset - LineStart + 1;
    size_t Start = Offset;
    while (isLetter(peek()) || isDigit(peek()))
      ++Offset;
    if (Offset == Start && Offset < Source.size()) {
      if (peek() < '!' || peek() > '~')
        throw Error{At, "only comments may hold characters outside ASCII"};
      std::string Pair = Source.substr(Offset, 2);
      Offset += precedence(Pair) || Pair == "->" ? Pair.size() : 1;
    }
    Token = Source.substr(Start, Offset - Start);
  }

  [[noreturn]] void expected(const std::string &What) const {
    throw Error{At, "expected " + What + ", but found " +
                        (Token.empty() ? "the end" : "'" + Token + "'")};
  }

  bool accept(const std::string &Text) {
    if (Token != Text)
      return false;
    advance();
    return true;
  }

  Parser &after(const std::string &Text) {
    if (!accept(Text))
      expected("'" + Text + "'");
    return *this;
  }

  std::string name(const std::string &Role = "a name") {
    static const std::set<std::string> Keywords = {
        "catch", "else", "extern", "fun",  "if",
        "in",    "let",  "raise",  "then", "try"};
    std::string Name = Token;
    if (!isLetter(Name[0]) || Keywords.count(Name))
      expected(Role);
    advance();
    return Name;
  }

  /// Reads up to and including the closing parenthesis.
  template <typename Callback> void list(Callback ReadItem) {
    for (size_t Count = 0; !accept(")"); ++Count) {
      if (Count && !accept(","))
        expected("',' or ')'");
      if (Count == MaxArguments)
        throw Error{At, "a function takes at most " +
                            std::to_string(MaxArguments) + " arguments"};
      ReadItem();
    }
  }

  std::vector<Parameter> parameters(bool OfExtern = false) {
    std::vector<Parameter> Result;
    after("(").list([&] {
      bool IsFunction = OfExtern && accept("fun");
      for (const Parameter &Earlier : Result)
        if (Earlier.Name == Token)
          throw Error{At, "two parameters are named '" + Token + "'"};
      Result.push_back({name(), IsFunction});
    });
    return Result;
  }

  void checkHeight(unsigned Height) const {
    if (Height > MaxHeight)
      throw Error{At, "an expression nests more than " +
                          std::to_string(MaxHeight) + " deep"};
  }

  void add(Expr &Parent, Expr Child) const {
    Parent.Height = std::max(Parent.Height, Child.Height + 1);
    checkHeight(Parent.Height);
    Parent.Operands.push_back(std::move(Child));
  }

  Expr sequence() {
    Expr First = expression();
    Expr Both{Expr::Let, At}; // with a name that nothing can refer to
    if (!accept(";"))
      return First;
    checkHeight(++Depth);
    add(Both, std::move(First));
    add(Both, sequence());
    --Depth;
    return Both;
  }

  Expr expression(int Above = 0) {
    Expr Left = operand();
    while (precedence(Token) > Above) {
      Expr E{Expr::Binary, At, Token};
      advance();
      add(E, std::move(Left));
      add(E, expression(precedence(E.Text)));
      Left = std::move(E);
    }
    return Left;
  }

  Expr operand() {
    checkHeight(++Depth);
    Expr E{Expr::Let, At};
    if (accept("let")) {
      E.Text = name();
      add(E, Token == "(" ? function(E.Text, "=") : after("=").sequence());
      add(E, after("in").sequence());
    } else if (accept("fun")) {
      E = function("", "->");
    } else if (accept("if")) {
      E.Kind = Expr::If;
      add(E, sequence());
      add(E, after("then").expression());
      add(E, after("else").expression());
    } else if (accept("try")) {
      E.Kind = Expr::Try;
      add(E, sequence());
      E.Text = after("catch").name();
      add(E, after("->").sequence());
    } else if (accept("raise")) {
      E.Kind = Expr::Raise;
      add(E, expression());
    } else if (accept("-")) {
      E = {Expr::Binary, E.At, "-"};
      add(E, {Expr::Number, E.At});
      add(E, operand());
    } else {
      E = calls();
    }
    --Depth;
    return E;
  }

  Expr function(const std::string &Name, const std::string &Arrow) {
    Expr E{Expr::Function, At, Name};
    E.Parameters = parameters();
    add(E, after(Arrow).sequence());
    return E;
  }

  Expr calls() {
    Position Start = At;
    Expr E = atom();
    while (accept("(")) {
      Expr Call{Expr::Call, Start};
      add(Call, std::move(E));
      list([&] { add(Call, expression()); });
      E = std::move(Call);
    }
    return E;
  }

  Expr atom() {
    if (accept("(")) {
      Expr Inner = sequence();
      after(")");
      return Inner;
    }
    if (!isDigit(Token[0]))
      return {Expr::Variable, At, name("an expression")};
    Expr E{Expr::Number, At};
    const char *End = Token.data() + Token.size();
    auto [Stop, Failure] = std::from_chars(Token.data(), End, E.Value);
    if (Stop != End || Failure != std::errc() || E.Value > MaxInteger)
      throw Error{At, "'" + Token + "' is not an integer of 63 bits"};
    advance();
    return E;
  }

  const std::string &Source;
  size_t Offset = 0, LineStart = 0;
  std::string Token; ///< Empty at the end.
  Position At;
  unsigned Depth = 0;
};

} // namespace

std::vector<Expr> parse(const std::string &Source) {
  return Parser(Source).program();
}

} // namespace lam
