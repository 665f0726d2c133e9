// The functions as a reader sees them. A Profile has an entry for each source
// file that a function's code comes from; here those are one.
#ifndef FPCHAIN_TOOLS_REPORT_WRITE_FUNCTIONS_H
#define FPCHAIN_TOOLS_REPORT_WRITE_FUNCTIONS_H

#include "Profile.h"

#include "llvm/ADT/DenseMap.h"

namespace fpchain::report {

struct Figures {
  Cost Self, Total;
  size_t Depth = SIZE_MAX; ///< The fewest callers that it has in any stack.
};

class FunctionList {
public:
  struct Entry {
    llvm::StringRef Name, Library;
    Function::KindType Kind;
    bool IsPlaceholder;

    /// "NAME  (LIBRARY)"
    std::string label() const;
  };

  /// With a \p Base, functions are matched by name: between two builds a file
  /// may be renamed, or a function move to another.
  explicit FunctionList(const Profile &P, const Profile *Base = nullptr);

  uint32_t size() const { return Entries.size(); }
  const Entry &operator[](uint32_t Id) const { return Entries[Id]; }

  /// The entry of each of \p Of's functions.
  llvm::ArrayRef<uint32_t> idsIn(const Profile &Of) const {
    return Ids.find(&Of)->second;
  }

  /// By entry. A sample counts once in a total, whatever recursion it has.
  std::vector<Figures> addUp(const Profile &Of, const Event &E) const;

private:
  std::vector<Entry> Entries;
  llvm::DenseMap<const Profile *, std::vector<uint32_t>> Ids;
};

/// The \p Count ids below \p End for which \p Weight is greatest and not 0.
std::vector<uint32_t>
heaviestIds(uint32_t End, size_t Count,
            llvm::function_ref<uint64_t(uint32_t)> Weight);

} // namespace fpchain::report

#endif
