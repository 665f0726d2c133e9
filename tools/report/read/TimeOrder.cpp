#include "TimeOrder.h"

#include <algorithm>
#include <tuple>

namespace fpchain::report {

// Two rounds of a large machine fit the first window. Files without rounds are
// nearly in order already.
constexpr size_t WindowBytesWithRounds = 128 << 20, WindowBytes = 32 << 20;

void TimeOrder::push(const Record &R, uint64_t Time) {
  Entries.push_back(
      {Time, uint32_t(Bodies.size()), uint16_t(R.Body.size()), R.Misc, R.Type});
  Bodies += R.Body;
  Newest = std::max(Newest, Time);
  if (Bodies.size() + Entries.size() * sizeof(Entry) >
      (HasRounds ? WindowBytesWithRounds : WindowBytes)) {
    sort();
    deliverUpTo(Entries[Entries.size() / 2].Time);
  }
}

void TimeOrder::finishRound() {
  HasRounds = true;
  // Waiting for as many new records as were kept makes the copying linear.
  if (Entries.size() > 2 * KeptEntries)
    deliverUpTo(NewestOfLastRound);
  NewestOfLastRound = Newest;
}

void TimeOrder::sort() {
  auto IsOlder = [](const Entry &A, const Entry &B) {
    return std::tie(A.Time, A.Offset) < std::tie(B.Time, B.Offset);
  };
  if (!std::is_sorted(Entries.begin(), Entries.end(), IsOlder))
    std::sort(Entries.begin(), Entries.end(), IsOlder);
}

void TimeOrder::deliverUpTo(uint64_t Time) {
  sort();
  std::string KeptBodies;
  KeptEntries = 0;
  for (Entry E : Entries) {
    llvm::StringRef Body(Bodies.data() + E.Offset, E.Size);
    if (E.Time <= Time) {
      Deliver({E.Type, E.Misc, Body});
      continue;
    }
    E.Offset = KeptBodies.size();
    KeptBodies += Body;
    Entries[KeptEntries++] = E;
  }
  Entries.resize(KeptEntries);
  Bodies.assign(KeptBodies); // keeps the capacity, and so the pages
}

} // namespace fpchain::report
