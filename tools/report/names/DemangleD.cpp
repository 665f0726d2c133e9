// D's names, by the grammar in its ABI specification. LLVM's reader gives up at
// the type of a function. Parameters and template arguments are shown, so that
// overloads and instances stay apart; attributes and the result are not.
#include "Demangle.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace fpchain::report {
namespace {

/// Each method consumes one rule and returns its text. After an error, Ok is
/// clear and nothing more is consumed.
class DParser {
public:
  explicit DParser(StringRef Symbol) : Whole(Symbol), Rest(Symbol) {}

  std::string symbol();
  bool ok() const { return Ok; }
  StringRef rest() const { return Rest; }

private:
  using Rule = std::string (DParser::*)();

  std::string fail() {
    Ok = false;
    Rest = {};
    return "";
  }
  bool eat(StringRef Text) { return Rest.consume_front(Text); }
  StringRef take(uint64_t Size);
  uint64_t number();
  StringRef backReference();
  std::string follow(Rule Parse);
  std::string list(uint64_t Count, Rule Parse);
  std::string nested(Rule Parse);

  bool startsName();
  std::string name();
  std::string qualifiedName(bool IsSymbol);
  std::string templateArgument();
  std::string value();
  std::string valuePair();
  std::string modifiers();
  std::string parameters();
  std::string functionType();
  std::string type() { return nested(&DParser::anyType); }
  std::string anyType();

  StringRef Whole, Rest;
  bool Ok = true;
  /// References let a short name stand for an endless one.
  unsigned Steps = 0, Depth = 0;
};

} // namespace

StringRef DParser::take(uint64_t Size) {
  if (Size > Rest.size())
    fail();
  StringRef Taken = Rest.take_front(Size);
  Rest = Rest.drop_front(Taken.size());
  return Taken;
}

uint64_t DParser::number() {
  uint64_t Value = 0;
  if (Rest.consumeInteger(10, Value))
    fail();
  return Value;
}

/// A distance back from its Q, in base 26 with the last digit in lower case.
StringRef DParser::backReference() {
  size_t At = Rest.data() - Whole.data(), Distance = 0;
  for (take(1); !Rest.empty() && isAlpha(Rest[0]) && Distance <= At;) {
    char Digit = take(1)[0];
    Distance = Distance * 26 + (toLower(Digit) - 'a');
    if (isLower(Digit) && Distance && Distance <= At)
      return Whole.slice(At - Distance, At);
    if (isLower(Digit))
      break;
  }
  fail();
  return "";
}

std::string DParser::follow(Rule Parse) {
  StringRef Target = backReference();
  StringRef After = std::exchange(Rest, Target);
  std::string Text = nested(Parse);
  Rest = Ok ? After : "";
  return Text;
}

std::string DParser::nested(Rule Parse) {
  constexpr unsigned MaxSteps = 20000, MaxDepth = 200, MaxBytes = 1 << 16;
  SaveAndRestore Deeper(Depth, Depth + 1);
  if (!Ok || ++Steps > MaxSteps || Depth > MaxDepth)
    return fail();
  std::string Text = (this->*Parse)();
  return Text.size() > MaxBytes ? fail() : Text;
}

std::string DParser::list(uint64_t Count, Rule Parse) {
  SmallVector<std::string, 4> Items;
  while (Ok && Count--)
    Items.push_back(nested(Parse));
  return join(Items, ", ");
}

bool DParser::startsName() {
  if (!Rest.starts_with("Q"))
    return !Rest.empty() && (isDigit(Rest[0]) || Rest.starts_with("__T") ||
                             Rest.starts_with("__U"));
  StringRef Target = DParser(*this).backReference();
  return !Target.empty() && isDigit(Target[0]);
}

std::string DParser::name() {
  if (Rest.starts_with("Q"))
    return follow(&DParser::name);
  if (eat("0"))
    return "";
  // Older compilers put a length before an instance too.
  uint64_t Size = Rest.starts_with("_") ? 0 : number();
  if (!eat("__T") && !eat("__U")) {
    StringRef Text = Size ? take(Size) : (fail(), StringRef());
    return Text == "__ctor" ? "this" : Text == "__dtor" ? "~this" : Text.str();
  }
  std::string Template = nested(&DParser::name);
  SmallVector<std::string, 4> Arguments;
  while (Ok && !eat("Z"))
    Arguments.push_back(nested(&DParser::templateArgument));
  return Template + "!(" + join(Arguments, ", ") + ")";
}

std::string DParser::qualifiedName(bool IsSymbol) {
  SmallVector<std::string, 8> Parts;
  do {
    std::string Part = nested(&DParser::name);
    // These letters may also begin what follows the name of a type, and then
    // no further name comes after them.
    if (!Rest.empty() && StringRef("MFUWRY").contains(Rest[0])) {
      DParser Trial = *this;
      std::string Qualifiers = Trial.eat("M") ? Trial.modifiers() : "";
      bool IsReference = IsSymbol && Trial.Rest.starts_with("Q");
      std::string Parameters = IsReference
                                   ? DParser(Trial).follow(&DParser::parameters)
                                   : Trial.nested(&DParser::parameters);
      Steps = Trial.Steps;
      if (Trial.Ok && (IsSymbol || Trial.startsName())) {
        *this = Trial;
        Part += Parameters + Qualifiers;
      }
    }
    if (!Part.empty())
      Parts.push_back(Part);
  } while (startsName());
  return join(Parts, ".");
}

std::string DParser::symbol() {
  if (!eat("_D") || !startsName())
    return fail();
  std::string Text = qualifiedName(/*IsSymbol=*/true);
  if (!eat("Z"))
    type();
  return Text;
}

std::string DParser::templateArgument() {
  eat("H");
  if (eat("T"))
    return type();
  if (eat("X"))
    return take(number()).str();
  if (eat("S"))
    return Rest.starts_with("_D") ? symbol() : qualifiedName(false);
  if (!eat("V"))
    return fail();
  std::string Type = type();
  if (Type == "bool" && (Rest.starts_with("i0") || Rest.starts_with("i1")))
    return take(2) == "i1" ? "true" : "false";
  // An associative array has its key's type in brackets, not a length.
  StringRef Index = StringRef(Type).rsplit('[').second;
  if (StringRef(Type).ends_with("]") && isAlpha(Index[0]) && eat("A"))
    return "[" + list(number(), &DParser::valuePair) + "]";
  return Rest.starts_with("S") ? Type + value() : value();
}

std::string DParser::valuePair() {
  std::string Key = value();
  return Key + ":" + value();
}

std::string DParser::value() {
  if (eat("n"))
    return "null";
  if (eat("N"))
    return "-" + utostr(number());
  if (eat("A"))
    return "[" + list(number(), &DParser::value) + "]";
  if (eat("S"))
    return "(" + list(number(), &DParser::value) + ")";
  if (eat("f"))
    return symbol();
  if (eat("e")) {
    for (StringRef Special : {"NAN", "INF", "NINF"})
      if (eat(Special))
        return Special.lower();
    std::string Text = eat("N") ? "-0x" : "0x";
    Text += take(1).str() + ".";
    Text += take(Rest.find('P')).str() + "p";
    eat("P");
    return Text + nested(&DParser::value);
  }
  if (eat("a") || eat("w") || eat("d")) {
    uint64_t Size = number();
    std::string Text;
    if (!eat("_") || !tryGetFromHex(take(2 * Size), Text))
      return fail();
    return '"' + Text + '"';
  }
  eat("i");
  return utostr(number());
}

using Spelling = std::pair<StringLiteral, StringLiteral>;
static constexpr Spelling Modifiers[] = {
    {"O", "shared"}, {"Ng", "inout"}, {"x", "const"}, {"y", "immutable"}};

std::string DParser::modifiers() {
  std::string Text;
  for (auto [Code, Word] : Modifiers)
    if (eat(Code))
      Text += (" " + Word).str();
  return Text;
}

/// A function's type up to its result.
std::string DParser::parameters() {
  static constexpr Spelling Storage[] = {
      {"Nk", "return "}, {"M", "scope "}, {"Nk", "return "}, {"I", "in "},
      {"J", "out "},     {"K", "ref "},   {"L", "lazy "}};
  if (Rest.empty() || !StringRef("FUWRY").contains(take(1)))
    return fail();
  while (Rest.size() > 1 && Rest[0] == 'N' &&
         StringRef("abcdefijlm").contains(Rest[1]))
    take(2);
  SmallVector<std::string, 4> Items;
  while (Ok && !eat("Z")) {
    if (eat("X") || eat("Y")) {
      Items.emplace_back("...");
      break;
    }
    std::string Item;
    for (auto [Code, Word] : Storage)
      if (eat(Code))
        Item += Word;
    Items.push_back(Item + type());
  }
  return "(" + join(Items, ", ") + ")";
}

std::string DParser::functionType() {
  if (Rest.starts_with("Q"))
    return follow(&DParser::functionType);
  std::string Parameters = parameters();
  return type() + Parameters;
}

std::string DParser::anyType() {
  static constexpr Spelling Basic[] = {
      {"a", "char"},   {"b", "bool"},         {"c", "creal"},  {"d", "double"},
      {"e", "real"},   {"f", "float"},        {"g", "byte"},   {"h", "ubyte"},
      {"i", "int"},    {"j", "ireal"},        {"k", "uint"},   {"l", "long"},
      {"m", "ulong"},  {"n", "typeof(null)"}, {"o", "ifloat"}, {"p", "idouble"},
      {"q", "cfloat"}, {"r", "cdouble"},      {"s", "short"},  {"t", "ushort"},
      {"u", "wchar"},  {"v", "void"},         {"w", "dchar"},  {"zi", "cent"},
      {"zk", "ucent"}, {"Nn", "noreturn"}};
  for (auto [Code, Word] : Basic)
    if (eat(Code))
      return Word.str();
  for (auto [Code, Word] : Modifiers)
    if (eat(Code))
      return Word.str() + "(" + type() + ")";
  if (Rest.starts_with("Q"))
    return follow(&DParser::anyType);
  if (eat("Nh"))
    return "__vector(" + type() + ")";
  if (eat("A"))
    return type() + "[]";
  if (eat("P"))
    return type() + "*";
  if (eat("G")) {
    std::string Length = utostr(number());
    return type() + "[" + Length + "]";
  }
  if (eat("H")) {
    std::string Key = type();
    return type() + "[" + Key + "]";
  }
  if (eat("D")) {
    std::string Qualifiers = modifiers();
    return functionType() + " delegate" + Qualifiers;
  }
  if (eat("B"))
    return "(" + list(number(), &DParser::anyType) + ")";
  if (eat("C") || eat("S") || eat("E") || eat("T"))
    return qualifiedName(/*IsSymbol=*/false);
  return functionType();
}

std::optional<std::string> demangleD(StringRef Name) {
  if (Name == "_Dmain")
    return "D main";
  DParser Parser(Name);
  std::string Text = Parser.symbol();
  StringRef Suffix = Parser.rest();
  if (!Parser.ok() || !(Suffix.empty() || Suffix.starts_with(".")))
    return std::nullopt;
  return Text + Suffix.str();
}

} // namespace fpchain::report
