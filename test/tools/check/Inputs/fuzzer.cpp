// A libFuzzer target for all that `fpchain check` does with an ELF file.
#include "check/Input.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Parallel.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  llvm::parallel::strategy = llvm::hardware_concurrency(1);
  auto Aligned = llvm::MemoryBuffer::getMemBufferCopy(
      {reinterpret_cast<const char *>(Data), Size});
  fpchain::check::Settings Options;
  Options.WantsAllDetails = true;
  fpchain::check::checkElf(Aligned->getBuffer(), "", "", Options);
  return 0;
}
