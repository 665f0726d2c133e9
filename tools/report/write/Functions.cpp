#include "Functions.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace fpchain::report {

std::string FunctionList::Entry::label() const {
  return IsPlaceholder ? Name.str() : (Name + "  (" + Library + ")").str();
}

FunctionList::FunctionList(const Profile &P, const Profile *Base) {
  DenseMap<std::pair<StringRef, StringRef>, uint32_t> ByName;
  for (const Profile *Of : {&P, Base}) {
    if (!Of)
      continue;
    for (const Function &Fn : Of->Functions) {
      Entry E{Of->Strings[Fn.Name], Of->Strings[Fn.LibraryName], Fn.Kind,
              Fn.IsPlaceholder};
      bool MayMove = Base && (Fn.Kind == Function::Program ||
                              Fn.Kind == Function::Library);
      auto [Found, IsNew] =
          ByName.try_emplace({E.Name, MayMove ? "" : E.Library}, size());
      if (IsNew)
        Entries.push_back(E);
      Ids[Of].push_back(Found->second);
    }
  }
}

std::vector<Figures> FunctionList::addUp(const Profile &Of,
                                         const Event &E) const {
  ArrayRef<uint32_t> IdOf = idsIn(Of);
  std::vector<Figures> Sums(size());
  std::vector<const Stack *> LastSeenIn(size());
  std::vector<Frame> Frames;
  for (const Stack &S : E.Stacks) {
    Of.expand(S, Frames);
    for (size_t Depth = 0; Depth < Frames.size(); ++Depth) {
      uint32_t Id = IdOf[Frames[Depth].Function];
      if (std::exchange(LastSeenIn[Id], &S) == &S)
        continue;
      Sums[Id].Total += S.Total;
      Sums[Id].Depth = std::min(Sums[Id].Depth, Depth);
    }
    Sums[IdOf[Frames.back().Function]].Self += S.Total;
  }
  return Sums;
}

std::vector<uint32_t> heaviestIds(uint32_t End, size_t Count,
                                  function_ref<uint64_t(uint32_t)> Weight) {
  std::vector<uint32_t> Ids;
  for (uint32_t Id = 0; Id < End; ++Id)
    if (Weight(Id))
      Ids.push_back(Id);
  stable_sort(Ids,
              [&](uint32_t A, uint32_t B) { return Weight(A) > Weight(B); });
  Ids.resize(std::min(Count, Ids.size()));
  return Ids;
}

} // namespace fpchain::report
