#include "check/flow/Overruns.h"

using namespace llvm;

namespace fpchain::check {

void Overruns::noteStore(NodeId N, const Effects &Did) {
  const StackStore &Now = Did.StoredData;
  if (!Now.Bytes || G.writesStackPointer(N))
    return;
  auto [Index, IsNew] = IndexOf.try_emplace(N, Stores.size());
  if (IsNew)
    return Stores.push_back({N, Now, Branches});
  if (Store &First = Stores[Index->second];
      First.Did.Where.Base == Now.Where.Base && First.Did.Where != Now.Where) {
    First.Moves = true;
    First.Did.DestroysRecord |= Now.DestroysRecord;
  }
}

const Overruns::Store *Overruns::findLike(const Store &S,
                                          int64_t Distance) const {
  const Store *Found = find_if(Stores, [&](const Store &Other) {
    return Other.Did.Bytes == S.Did.Bytes &&
           Other.Did.Where == S.Did.Where.plus(Distance);
  });
  return Found == Stores.end() ? nullptr : Found;
}

/// Whether S is one of a row of like stores at equal distances, which begins
/// among the locals.
bool Overruns::continuesArray(const Store &S) const {
  if (!S.BranchesBefore)
    return false;
  // A vector may begin there and reach the record all by itself.
  if (S.Did.PastLocals < 0)
    return true;
  return any_of(Stores, [&](const Store &Other) {
    int64_t Stride = uint64_t(S.Did.Where.Offset) - Other.Did.Where.Offset;
    if (Stride < int64_t(S.Did.Bytes) || Stride > INT32_MAX)
      return false;
    for (int64_t Back = Stride; Back - Stride <= S.Did.PastLocals;
         Back += Stride)
      if (!findLike(S, -Back))
        return false;
    // Spills lie in a row too. But theirs ends below the record, and has no
    // test of a counter between each two.
    const Store *Last = findLike(S, -Stride),
                *Earlier = findLike(S, -2 * Stride);
    return findLike(S, Stride) ||
           (Earlier && Earlier->BranchesBefore < Last->BranchesBefore &&
            Last->BranchesBefore < S.BranchesBefore);
  });
}

bool Overruns::mark() {
  bool Found = false;
  for (const Store &S : Stores)
    if (S.Did.DestroysRecord && !G[S.At].Overruns &&
        (S.Moves || continuesArray(S)))
      G[S.At].Overruns = Found = true;
  return Found;
}

} // namespace fpchain::check
