#include "Console.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/raw_ostream.h"
#include <chrono>

using namespace llvm;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

namespace fpchain::report {

static Clock::time_point NextProgress = Clock::now() + 1s;
static bool ProgressIsShown = false;

std::string printable(StringRef Text) {
  std::string Result;
  for (const UTF8 *At = Text.bytes_begin(); At != Text.bytes_end();) {
    unsigned Size = getUTF8SequenceSize(At, Text.bytes_end());
    bool IsControl =
        *At < 0x20 || *At == 0x7f || (Size == 2 && *At == 0xc2 && At[1] < 0xa0);
    if (Size && !IsControl) {
      Result.append(At, At + Size);
      At += Size;
    } else {
      Result += "\\x" + utohexstr(*At++, /*LowerCase=*/true, /*Width=*/2);
    }
  }
  return Result;
}

void warn(const Twine &Message) {
  clearProgress();
  errs() << "fpchain: warning: " << printable(Message.str()) << '\n';
}

void showProgress(const Twine &Step, uint64_t Done, uint64_t Total) {
  Clock::time_point Now = Clock::now();
  if (Now < NextProgress)
    return;
  std::string Line = "fpchain: " + printable(Step.str());
  if (Total)
    Line += ": " + utostr(std::min(Done, Total) * 100 / Total) + "%";
  clearProgress();
  ProgressIsShown = errs().is_displayed();
  errs() << Line << (ProgressIsShown ? "" : "\n");
  NextProgress = Now + (ProgressIsShown ? 100ms : 3000ms);
}

void clearProgress() {
  if (ProgressIsShown)
    errs() << "\r\033[K";
  ProgressIsShown = false;
}

void stopProgress() { NextProgress = Clock::time_point::max(); }

} // namespace fpchain::report
