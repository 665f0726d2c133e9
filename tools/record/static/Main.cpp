// fpchain-record: `fpchain record` for a machine that has no LLVM.
#include "record/Console.h"
#include "record/Settings.h"
#include "record/signal/Launch.h"
#include "support/Options.h"

using namespace fpchain;

std::string record::whyNoSampler(const std::string &) {
  return "fpchain-record has no signal engine; link the program with "
         "fpchain-cc -p";
}

int record::runWithSampler(const std::string &Path,
                           const std::vector<const char *> &,
                           const std::string &) {
  say("error: " + whyNoSampler(Path));
  return ExitBadInput;
}

int main(int argc, char **argv) {
  return record::runRecord({argv + 1, argv + argc});
}
