// Writes the hits of probes to the profile, in a series for each function.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_HITS_H
#define FPCHAIN_TOOLS_RECORD_PROBE_HITS_H

#include "record/Session.h"
#include "record/probe/Catalog.h"

namespace fpchain::record {

class Hits {
public:
  Hits(Session &S, const Catalog &Functions);

  /// Walk may be called again, once generated code has been looked for.
  Stack record(const Place &At, pid_t Tid, Nanoseconds Time,
               const std::function<Stack(Process &)> &Walk);
  void lose(const Place &At, uint64_t Count) {
    ByFunction[*At.Function]->Lost += Count;
  }
  void forget(pid_t Tid) { Names.erase(Tid); }

  /// The session has failed, and takes no more.
  bool IsAbandoned = false;

private:
  /// A tracer is not told when a thread changes its name.
  struct ThreadName {
    std::string Text;
    Nanoseconds NextLook = 0;
  };

  Session &S;
  std::vector<Series *> ByFunction;
  std::map<pid_t, ThreadName> Names;
  Nanoseconds NextRemap = 0;
};

} // namespace fpchain::record

#endif
