// Adds to a profile, storing each module, location and stack once.
#ifndef FPCHAIN_TOOLS_REPORT_PROFILEBUILDER_H
#define FPCHAIN_TOOLS_REPORT_PROFILEBUILDER_H

#include "Profile.h"

#include "llvm/ADT/CachedHashString.h"
#include "llvm/ADT/DenseMap.h"

namespace fpchain::report {

struct Origin {
  uint32_t Pid, Tid;
  uint64_t TimeNs;
};

class ProfileBuilder {
public:
  ProfileBuilder(Profile &P, bool KeepsSamples)
      : P(P), KeepsSamples(KeepsSamples) {}

  uint32_t module(const Module &M);
  uint32_t event(llvm::StringRef Name);

  uint32_t location(uint32_t Module, uint64_t Offset, bool IsReturnAddress) {
    auto [Entry, IsNew] = LocationIds.try_emplace(
        {Module * 2 + IsReturnAddress, Offset}, P.Locations.size());
    if (IsNew)
      P.Locations.push_back({Offset, Module, IsReturnAddress});
    return Entry->second;
  }

  uint32_t location(Marker Kind);

  /// Returns the module of all Python frames, and this one's offset there.
  std::pair<uint32_t, uint64_t> pythonSite(llvm::StringRef Text,
                                           uint64_t NameBytes);

  /// Copies the locations of \p S if they are new.
  void addSample(uint32_t EventId, const Origin &From, const Stack &S);

  void finishFile();
  /// Does what needs every file.
  void finish();

  /// Whether the profile has reached its limit of about 2 GiB.
  bool isFull() const;

  Profile &P;
  /// For each process that has not called exec, the one that forked it. With a
  /// file for each process, a line of descent is known only at the end.
  std::map<uint32_t, uint32_t> Parents;

private:
  uint32_t stack(uint32_t EventId, const Stack &S);

  bool KeepsSamples;
  llvm::StringMap<uint32_t> ModuleIds, EventIds, SiteIds;
  llvm::DenseMap<std::pair<uint32_t, uint64_t>, uint32_t> LocationIds;
  llvm::DenseMap<llvm::CachedHashStringRef, uint32_t> StackIds;
  std::vector<uint32_t> Key;
  size_t Bytes = 0;
  uint64_t FileStartNs = UINT64_MAX, FileEndNs = 0;
};

} // namespace fpchain::report

#endif
