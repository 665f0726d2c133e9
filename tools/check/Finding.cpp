#include "check/Finding.h"

using namespace llvm;

namespace fpchain::check {

// In the order of Problem.
static const ProblemInfo Problems[] = {
    {"clobbered", Verdict::Breaks,
     "rebuild with fpchain-cc; in assembly, use another register"},
    {"wrong-layout", Verdict::Breaks,
     "rebuild with fpchain-cc and the program's --arm-record, or name the "
     "layout with --arm-record here"},
    {"misplaced-record", Verdict::Breaks,
     "rebuild with fpchain-cc; in assembly, store both words of the record, "
     "then point the register at it"},
    {"early-link", Verdict::Breaks,
     "complete the record before pointing the register at it"},
    {"overwritten-record", Verdict::Breaks,
     "rebuild with fpchain-cc; in assembly, restore the register before "
     "reusing the record's words"},
    {"released-record", Verdict::Breaks,
     "rebuild with fpchain-cc; in assembly, restore the register before "
     "raising the stack pointer past the record"},
    {"not-restored", Verdict::Breaks,
     "restore the caller's value on this path before leaving"},
    {"missing-record", Verdict::Breaks,
     "the code is not what fpchain-cc emits: look for a tool that rewrote it"},
    {"stack-switch", Verdict::Undecided,
     "see that the frame register and the stack pointer come from one saved "
     "context, then list the function with --exceptions"},
    {"unknown-stack", Verdict::Undecided,
     "restore the stack pointer from the frame register before reloading it"},
    {"unknown-jump", Verdict::Undecided,
     "rebuild with -fno-jump-tables, or review the function and list it with "
     "--exceptions"},
    {"unknown-code", Verdict::Undecided,
     "check the file before it is stripped; in assembly, mark data with .type "
     "@object and .size, or move it to .rodata"},
    {"unreached-code", Verdict::Undecided,
     "give each entry point a function symbol, or review the function and list "
     "it with --exceptions"},
    {"too-complex", Verdict::Undecided,
     "review the function and list it with --exceptions"},
    {"call-without-record", Verdict::Transparent,
     "rebuild with fpchain-cc --frames=calls or all; in assembly, link a "
     "record before the call"}};

StringRef verdictName(Verdict V) {
  static const StringRef Names[] = {"keeps", "transparent", "undecided",
                                    "breaks"};
  return Names[size_t(V)];
}

const ProblemInfo &describe(Problem P) { return Problems[size_t(P)]; }

std::optional<Problem> findProblem(StringRef Id) {
  for (const ProblemInfo &Info : Problems)
    if (Info.Id == Id)
      return Problem(&Info - Problems);
  return std::nullopt;
}

} // namespace fpchain::check
