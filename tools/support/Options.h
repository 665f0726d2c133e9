// A subcommand's options, parsed by getopt_long. This needs nothing of LLVM's,
// so that the static recorder has the same command line.
//
//   Options O("check", Usage);
//   O.flag("--strict", Strict).number("--jobs", Jobs, 1, 1024);
//   if (std::optional<int> Status = O.parse(Args))
//     return *Status;
//   ... O.operands() ...
#ifndef FPCHAIN_TOOLS_SUPPORT_OPTIONS_H
#define FPCHAIN_TOOLS_SUPPORT_OPTIONS_H

#include "support/ExitStatus.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fpchain {

class Options {
public:
  /// Takes an option's value. Returns what is wrong with it, or nothing.
  using Action = std::function<std::string(const std::string &Value)>;
  template <class T>
  using Choices = std::vector<std::pair<std::string_view, T>>;

  /// -h and --help print \p Usage.
  Options(std::string_view Command, std::string_view Usage)
      : Command(Command), Usage(Usage) {}

  // In each of these, Names is "--long", "-s" or "-s --long".

  Options &flag(std::string_view Names, bool &Out, bool Value = true);
  /// The value may not be empty.
  Options &value(std::string_view Names, Action Take);
  /// The last one counts.
  Options &text(std::string_view Names, std::string &Out);
  /// May be repeated.
  Options &list(std::string_view Names, std::vector<std::string> &Out);
  /// A folder that exists.
  Options &directory(std::string_view Names, std::string &Out);

  template <class T>
  Options &number(std::string_view Names, T &Out, uint64_t Min, uint64_t Max) {
    return anyNumber(Names, Min, Max, [&Out](uint64_t N) { Out = N; });
  }

  /// \p Noun is what the message for another word calls it.
  template <class T, class Result>
  Options &choice(std::string_view Names, std::string_view Noun, Result &Out,
                  const Choices<T> &Known) {
    std::vector<std::string_view> Words;
    Words.reserve(Known.size());
    for (const auto &Choice : Known)
      Words.push_back(Choice.first);
    return anyChoice(Names, Noun, std::move(Words),
                     [&Out, Known](size_t I) { Out = Known[I].second; });
  }

  /// The first operand ends the options, as a command to run must.
  Options &stopAtOperand() {
    StopsAtOperand = true;
    return *this;
  }

  /// Returns the exit status if it has printed the usage or an error.
  template <class Range> std::optional<int> parse(const Range &Args) {
    return parseCopy({Args.begin(), Args.end()});
  }

  const std::vector<std::string> &operands() const { return Operands; }

private:
  struct Option {
    char Short = 0;
    std::string Long; ///< Without its dashes.
    bool HasValue;
    Action Take;
  };

  Options &add(std::string_view Names, bool HasValue, Action Take);
  Options &anyNumber(std::string_view Names, uint64_t Min, uint64_t Max,
                     const std::function<void(uint64_t)> &Set);
  Options &anyChoice(std::string_view Names, std::string_view Noun,
                     std::vector<std::string_view> Words,
                     const std::function<void(size_t)> &Set);
  std::optional<int> parseCopy(std::vector<std::string> Args);
  std::string apply(std::vector<std::string> &Args);

  std::string_view Command, Usage;
  std::vector<Option> Known;
  std::vector<std::string> Operands;
  bool StopsAtOperand = false;
};

} // namespace fpchain

#endif
