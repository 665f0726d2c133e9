// What a report is about: a profile, the events of it that are shown, and the
// part of the run that the filters let through.
#ifndef FPCHAIN_TOOLS_REPORT_SUBJECT_H
#define FPCHAIN_TOOLS_REPORT_SUBJECT_H

#include "Profile.h"

namespace fpchain::report {

struct Subject {
  Profile P;
  std::vector<Event *> Events; ///< Each has samples.
  /// The span that is shown, since Profile::StartNs.
  uint64_t FromNs = 0, ToNs = 0;
  /// How the filters are described; empty if there are none.
  std::string Filters;

  /// The event that can be compared with another profile's \p Other, or null.
  const Event *counterpart(const Event &Other) const {
    for (const Event *E : Events)
      if (E->Unit == Other.Unit &&
          (E->Unit != Event::Count || E->Name == Other.Name))
        return E;
    return nullptr;
  }

  const Event *withUnit(Event::UnitType Unit) const {
    for (const Event *E : Events)
      if (E->Unit == Unit)
        return E;
    return nullptr;
  }
};

} // namespace fpchain::report

#endif
