#include "record/Console.h"

#include <algorithm>
#include <cstdio>
#include <poll.h>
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
  // After Ctrl-S a write would hold us, and so any thread that we trace.
  pollfd Terminal = {STDERR_FILENO, POLLOUT, 0};
  if (isatty(STDERR_FILENO) && poll(&Terminal, 1, 0) > 0)
    print(Line, "");
}

std::string seconds(uint64_t Nanoseconds) {
  char Text[32];
  snprintf(Text, sizeof Text, "%.2f s", Nanoseconds / 1e9);
  return Text;
}

} // namespace fpchain::record
