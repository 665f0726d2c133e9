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

bool Abi::isPatient(const BlockedCall &Call) const {
  auto IsAmong = [&](const std::vector<long> &Calls) {
    return std::count(Calls.begin(), Calls.end(), Call.Number) != 0;
  };
  return Call.Number < 0 || IsAmong(PatientCalls) ||
         (IsAmong(EpollCalls) && int32_t(Call.Arguments[3]) < 0);
}

} // namespace fpchain::process
