#include "process/Abi.h"

#include <algorithm>
#include <link.h>

extern "C" const ElfW(Ehdr) __ehdr_start;

namespace fpchain::process {

static const Abi *const Abis[] = {&X86_64, &I386, &AArch64, &ARM};

const Abi *abiOfMachine(unsigned ElfMachine) {
  for (const Abi *A : Abis)
    if (A->ElfMachine == ElfMachine)
      return A;
  return nullptr;
}

const Abi *abiOfSet(const RegisterSet &Set) {
  for (const Abi *A : Abis)
    if (A->SetBytes == Set.Bytes.size())
      return A;
  return nullptr;
}

const Abi &hostAbi() { return *abiOfMachine(__ehdr_start.e_machine); }

std::optional<int> Abi::epollTimeout(const BlockedCall &Call) const {
  if (!std::count(EpollCalls.begin(), EpollCalls.end(), Call.Number))
    return std::nullopt;
  return int32_t(Call.Arguments[3]);
}

bool Abi::isPatient(const BlockedCall &Call) const {
  return Call.Number < 0 || epollTimeout(Call).value_or(0) < 0 ||
         std::count(PatientCalls.begin(), PatientCalls.end(), Call.Number);
}

} // namespace fpchain::process
