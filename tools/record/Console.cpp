#include "record/Console.h"

#include <algorithm>
#include <cstdio>
#include <unistd.h>
#include <utility>

namespace fpchain::record {

static bool ShowsProgress;

static void print(std::string Line, const char *End) {
  // A process chooses its own name.
  std::replace_if(
      Line.begin(), Line.end(), [](unsigned char C) { return C < ' '; }, '?');
  const char *Erase = std::exchange(ShowsProgress, !*End) ? "\r\033[K" : "";
  fprintf(stderr, "%sfpchain: %s%s", Erase, Line.c_str(), End);
}

void say(const std::string &Line) { print(Line, "\n"); }

void showProgress(const std::string &Line) {
  if (isatty(STDERR_FILENO))
    print(Line, "");
}

std::string seconds(uint64_t Nanoseconds) {
  char Text[32];
  snprintf(Text, sizeof Text, "%.2f s", Nanoseconds / 1e9);
  return Text;
}

} // namespace fpchain::record
