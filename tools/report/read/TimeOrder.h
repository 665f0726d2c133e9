// perf copies each processor's buffer to the file in turn, so a sample can come
// before the mapping that it lies in. This queue puts records back in order.
#ifndef FPCHAIN_TOOLS_REPORT_TIMEORDER_H
#define FPCHAIN_TOOLS_REPORT_TIMEORDER_H

#include "RecordStream.h"

#include <functional>
#include <vector>

namespace fpchain::report {

class TimeOrder {
public:
  using Consumer = std::function<void(const Record &)>;
  explicit TimeOrder(Consumer Deliver) : Deliver(std::move(Deliver)) {}

  void push(const Record &R, uint64_t Time);

  /// perf has visited every buffer. Nothing that follows is older than the
  /// newest record of the round before.
  void finishRound();

  void finish() { deliverUpTo(UINT64_MAX); }

private:
  struct Entry {
    uint64_t Time;
    uint32_t Offset;
    uint16_t Size, Misc;
    uint32_t Type;
  };

  void sort();
  void deliverUpTo(uint64_t Time);

  Consumer Deliver;
  std::vector<Entry> Entries;
  std::string Bodies;
  uint64_t Newest = 0, NewestOfLastRound = 0;
  size_t KeptEntries = 0;
  bool HasRounds = false;
};

} // namespace fpchain::report

#endif
