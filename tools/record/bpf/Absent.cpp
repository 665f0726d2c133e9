// Stands in for the engine in a build that lacks what it needs.
#include "record/bpf/Bpf.h"

namespace fpchain::record {

std::unique_ptr<Engine> makeBpfEngine(Session &, int &) {
  throw Failure("this build has no bpf engine; it needs libbpf-dev and clang "
                "at build time, and x86-64 or AArch64");
}

} // namespace fpchain::record
