#include "support/Options.h"

#include <charconv>
#include <cstdio>
#include <getopt.h>
#include <sys/stat.h>

using namespace fpchain;

/// How messages call an option: by its long name, if it has one.
static std::string lastName(std::string_view Names) {
  return std::string(Names.substr(Names.rfind(' ') + 1));
}

Options &Options::add(std::string_view Names, bool HasValue, Action Take) {
  Option &O = Known.emplace_back(Option{0, "", HasValue, std::move(Take)});
  if (Names[1] != '-')
    O.Short = Names[1];
  if (std::string Last = lastName(Names); Last[1] == '-')
    O.Long = Last.substr(2);
  return *this;
}

Options &Options::flag(std::string_view Names, bool &Out, bool Value) {
  return add(Names, /*HasValue=*/false, [&Out, Value](const std::string &) {
    Out = Value;
    return "";
  });
}

Options &Options::value(std::string_view Names, Action Take) {
  return add(Names, /*HasValue=*/true, std::move(Take));
}

Options &Options::text(std::string_view Names, std::string &Out) {
  return value(Names, [&Out](const std::string &Value) {
    Out = Value;
    return "";
  });
}

Options &Options::list(std::string_view Names, std::vector<std::string> &Out) {
  return value(Names, [&Out](const std::string &Value) {
    Out.push_back(Value);
    return "";
  });
}

Options &Options::directory(std::string_view Names, std::string &Out) {
  return value(Names, [&Out, Names](const std::string &Path) -> std::string {
    struct stat Status;
    if (stat(Path.c_str(), &Status) != 0 || !S_ISDIR(Status.st_mode))
      return lastName(Names) + ": " + Path + " is not a directory";
    Out = Path;
    return "";
  });
}

Options &Options::anyNumber(std::string_view Names, uint64_t Min, uint64_t Max,
                            const std::function<void(uint64_t)> &Set) {
  return value(Names, [=](const std::string &Value) -> std::string {
    uint64_t Number = 0;
    const char *End = Value.data() + Value.size();
    auto [Stop, Failure] = std::from_chars(Value.data(), End, Number);
    if (Failure != std::errc() || Stop != End || Number < Min || Number > Max)
      return lastName(Names) + " takes a number from " + std::to_string(Min) +
             " to " + std::to_string(Max) + ", not '" + Value + "'";
    Set(Number);
    return "";
  });
}

Options &Options::anyChoice(std::string_view Names, std::string_view Noun,
                            std::vector<std::string_view> Words,
                            const std::function<void(size_t)> &Set) {
  return value(Names,
               [Noun, Words = std::move(Words),
                Set](const std::string &Value) -> std::string {
                 std::string All;
                 for (size_t I = 0; I < Words.size(); ++I) {
                   if (Words[I] == Value) {
                     Set(I);
                     return "";
                   }
                   All += I == 0 ? "" : I + 1 < Words.size() ? ", " : " or ";
                   All += Words[I];
                 }
                 return "unknown " + std::string(Noun) + " '" + Value +
                        "'; choose " + All;
               });
}

/// Returns the first error, or nothing.
std::string Options::apply(std::vector<std::string> &Args) {
  // getopt_long's codes for an operand, and for the first long option.
  constexpr int Operand = 1, FirstLong = 256;
  // A leading '-' keeps operands in their places, whatever POSIXLY_CORRECT is.
  std::string Shorts = StopsAtOperand ? "+:" : "-:";
  std::vector<option> Longs;
  for (const Option &O : Known) {
    if (O.Short)
      (Shorts += O.Short) += O.HasValue ? ":" : "";
    if (!O.Long.empty())
      Longs.push_back({O.Long.c_str(), O.HasValue, nullptr,
                       FirstLong + int(&O - Known.data())});
  }
  Longs.push_back({});
  std::vector<char *> Argv(1);
  for (std::string &Arg : Args)
    Argv.push_back(Arg.data());

  optind = 0;
  for (int At = 1;; At = optind) {
    int Code = getopt_long(Argv.size(), Argv.data(), Shorts.c_str(),
                           Longs.data(), nullptr);
    if (Code == -1)
      break;
    if (Code == Operand) {
      Operands.emplace_back(optarg);
      continue;
    }
    std::string Word = Argv[At], Name = Word.substr(0, Word.find('='));
    if (Code == ':')
      return Name + " needs a value";
    const Option *O = Code >= FirstLong ? &Known[Code - FirstLong] : nullptr;
    for (const Option &Candidate : Known)
      if (Candidate.Short == Code)
        O = &Candidate;
    // An abbreviation that worked today would stand in a later option's way.
    if (!O || (Code >= FirstLong && Name != "--" + O->Long))
      return "unknown option '" + Word + "'; see fpchain " +
             std::string(Command) + " --help";
    std::string Value = O->HasValue ? optarg : "";
    // -o=FILE means -o FILE.
    if (Code < FirstLong && optarg == Argv[At] + 2 && Value[0] == '=')
      Value.erase(0, 1);
    if (O->HasValue && Value.empty())
      return Name + " needs a value";
    if (std::string Error = O->Take(Value); !Error.empty())
      return Error;
  }
  Operands.insert(Operands.end(), Argv.begin() + optind, Argv.end());
  return "";
}

std::optional<int> Options::parseCopy(std::vector<std::string> Args) {
  bool WantsHelp = false;
  flag("-h --help", WantsHelp);
  std::string Error = apply(Args);
  Known.pop_back();
  if (WantsHelp) {
    std::fwrite(Usage.data(), 1, Usage.size(), stdout);
    return 0;
  }
  if (Error.empty())
    return std::nullopt;
  std::fprintf(stderr, "fpchain: error: %s\n", Error.c_str());
  return ExitBadInput;
}
