// Adds to a profile, storing each module, location and stack once.
#ifndef FPCHAIN_TOOLS_REPORT_PROFILEBUILDER_H
#define FPCHAIN_TOOLS_REPORT_PROFILEBUILDER_H

#include "Profile.h"

#include "llvm/ADT/CachedHashString.h"
#include "llvm/ADT/DenseMap.h"

namespace fpchain::report {

class ProfileBuilder {
public:
  explicit ProfileBuilder(Profile &P) : P(P) {}

  uint32_t module(const Module &M);
  uint32_t event(llvm::StringRef Name);

  uint32_t location(uint32_t Module, uint64_t Offset, bool IsReturnAddress) {
    auto [Entry, IsNew] = LocationIds.try_emplace(
        {Module * 2 + IsReturnAddress, Offset}, P.Locations.size());
    if (IsNew)
      P.Locations.push_back({Offset, Module, IsReturnAddress});
    return Entry->second;
  }

  /// Copies the locations of \p Sample if they are new.
  void addSample(uint32_t EventId, uint32_t Tid, const Stack &Sample);

  /// Whether the profile has reached its limit of about 2 GiB.
  bool isFull() const;

  Profile &P;

private:
  llvm::StringMap<uint32_t> ModuleIds, EventIds;
  llvm::DenseMap<std::pair<uint32_t, uint64_t>, uint32_t> LocationIds;
  llvm::DenseMap<llvm::CachedHashStringRef, uint32_t> StackIds;
  std::vector<uint32_t> Key;
  size_t Bytes = 0;
};

} // namespace fpchain::report

#endif
