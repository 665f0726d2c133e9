#include "check/Exceptions.h"

#include "llvm/ADT/STLExtras.h"
#include <fnmatch.h>

using namespace llvm;

namespace fpchain::check {

Error Exceptions::parse(StringRef Path, StringRef Text) {
  if (Text.contains('\0'))
    return createStringError(Path + ": not UTF-8 text");
  Text.consume_front("\xef\xbb\xbf");
  for (unsigned Number = 1; !Text.empty(); ++Number) {
    StringRef Line = Text.take_front(Text.find_first_of("\r\n"));
    Text = Text.drop_front(Line.size());
    Text.consume_front("\r");
    Text.consume_front("\n");
    // A C++ name may have a # of its own, as in {lambda()#1}.
    for (StringRef Comment : {" #", "\t#"})
      Line = Line.take_front(Line.find(Comment));
    Line = Line.trim();
    if (Line.empty() || Line.starts_with("#"))
      continue;

    Entry &New = Entries.emplace_back();
    New.Origin = (Path + ":" + Twine(Number)).str();
    // It may also have spaces, so the qualifiers are taken from the end.
    while (true) {
      StringRef Word = Line.substr(Line.find_last_of(" \t") + 1);
      auto [Key, Value] = Word.split('=');
      if (Key == Word || Key.contains("operator"))
        break;
      if (Key != "file" && Key != "problem")
        return createStringError(New.Origin +
                                 ": expected file=FILE or "
                                 "problem=ID, not '" +
                                 Word + "'");
      if (Value.empty())
        return createStringError(New.Origin + ": " + Word + " has no value");
      if (Key == "file")
        New.File = Value;
      else if (!(New.Only = findProblem(Value)))
        return createStringError(New.Origin + ": no problem is called '" +
                                 Value + "'");
      Line = Line.drop_back(Word.size()).rtrim();
    }
    if (Line.empty())
      return createStringError(New.Origin +
                               ": name a function first, or * for all");
    New.Function = Line;
  }
  return Error::success();
}

static bool matches(const std::string &Pattern, StringRef Name) {
  return Name == Pattern || !fnmatch(Pattern.c_str(), Name.str().c_str(), 0);
}

bool Exceptions::accepts(ArrayRef<std::string> Names, ArrayRef<StringRef> Files,
                         Problem What) const {
  bool Accepted = false;
  for (const Entry &E : Entries)
    if (E.Only.value_or(What) == What &&
        any_of(Names, [&](StringRef N) { return matches(E.Function, N); }) &&
        any_of(Files, [&](StringRef F) { return matches(E.File, F); }))
      E.IsUsed = Accepted = true;
  return Accepted;
}

std::vector<std::string> Exceptions::unused() const {
  std::vector<std::string> Origins;
  for (const Entry &E : Entries)
    if (!E.IsUsed)
      Origins.push_back(E.Origin);
  return Origins;
}

} // namespace fpchain::check
