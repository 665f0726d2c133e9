// A bounds-checked walk of the frame chain.
#include "fpchain/abi.h"
#include "walk/Internal.h"

#include <errno.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static bool readable(uintptr_t Address) {
  int Saved = errno;
  bool Ok = syscall(SYS_rt_sigprocmask, -1, Address, 0, 8) && errno == EINVAL;
  errno = Saved;
  return Ok;
}

static fpchain_walk_result follow(uintptr_t Fp, void **Pcs, uint8_t *Kinds,
                                  size_t Count, size_t Max) {
  fpchain_layout_info Layout = fpchain_describe_layout(FPCHAIN_RUNTIME_LAYOUT);
  for (uintptr_t Floor = 0; Fp;) {
    uintptr_t Link = Fp + Layout.previous_fp_offset;
    uintptr_t Return = Fp + Layout.return_address_offset;
    if (Fp <= Floor || Fp % sizeof Fp || !readable(Link) || !readable(Return))
      return {Count, FPCHAIN_END_CORRUPT};
    if (Count == Max)
      return {Count, FPCHAIN_END_BUFFER_FULL};
    if (Kinds)
      Kinds[Count] = FPCHAIN_ENTRY_RETURN_ADDRESS;
    Pcs[Count++] = *reinterpret_cast<void **>(Return);
    Floor = Fp;
    Fp = *reinterpret_cast<uintptr_t *>(Link);
  }
  return {Count, FPCHAIN_END_COMPLETE};
}

#define OWN_FRAME reinterpret_cast<uintptr_t>(__builtin_frame_address(0))

[[clang::disable_tail_calls]] fpchain_walk_result
fpchain_walk(const void *Context, void **Pcs, uint8_t *Kinds, size_t Max) {
  if (!Context)
    return follow(OWN_FRAME, Pcs, Kinds, 0, Max);
  if (!Max)
    return {0, FPCHAIN_END_BUFFER_FULL};
  const auto &M = static_cast<const ucontext_t *>(Context)->uc_mcontext;
#if defined(__x86_64__)
  uintptr_t Pc = M.gregs[REG_RIP], Fp = M.gregs[REG_RBP];
#elif defined(__i386__)
  uintptr_t Pc = M.gregs[REG_EIP], Fp = M.gregs[REG_EBP];
#elif defined(__aarch64__)
  uintptr_t Pc = M.pc, Fp = M.regs[29];
#else
  uintptr_t Pc = M.arm_pc;
  uintptr_t Fp =
      FPCHAIN_RUNTIME_LAYOUT == FPCHAIN_LAYOUT_ARM_R7 ? M.arm_r7 : M.arm_fp;
#endif
  Pcs[0] = reinterpret_cast<void *>(Pc);
  if (Kinds)
    Kinds[0] = FPCHAIN_ENTRY_EXACT_PC;
  return follow(Fp, Pcs, Kinds, 1, Max);
}

[[clang::disable_tail_calls]] size_t fpchain_backtrace(void **Pcs, size_t Max) {
  return follow(OWN_FRAME, Pcs, nullptr, 0, Max).count;
}

size_t fpchain_backtrace_context(const void *Context, void **Pcs, size_t Max) {
  return fpchain_walk(Context, Pcs, nullptr, Max).count;
}

[[clang::disable_tail_calls]] fpchain_walk_result
fpchain::walkUpTo(uintptr_t, void **Pcs, size_t Max) {
  return follow(OWN_FRAME, Pcs, nullptr, 0, Max);
}
