// A thin C++ layer over fpchain/walk.h. Nothing here allocates or throws.
//
// Functions that tie themselves to their caller's frame are always inlined.
#ifndef FPCHAIN_WALK_HPP
#define FPCHAIN_WALK_HPP

#include "walk.h"

namespace fpchain {

/// Up to Capacity entries of a stack, innermost first.
template <size_t Capacity> class stack_trace {
public:
  /// From a signal's ucontext_t, or else from the calling function.
  [[gnu::always_inline]] static stack_trace
  capture(const void *ucontext = nullptr) noexcept {
    stack_trace trace;
    trace.result_ = fpchain_walk(ucontext, trace.pcs_, trace.kinds_, Capacity);
    return trace;
  }

  size_t size() const noexcept { return result_.count; }
  void *const *begin() const noexcept { return pcs_; }
  void *const *end() const noexcept { return pcs_ + size(); }
  void *operator[](size_t i) const noexcept { return pcs_[i]; }
  fpchain_end reason() const noexcept { return result_.end; }

  fpchain_entry kind(size_t i) const noexcept {
    return static_cast<fpchain_entry>(kinds_[i]);
  }

  /// What to give a symbolizer: for a return address, a byte of the call.
  uintptr_t lookup_address(size_t i) const noexcept {
    return reinterpret_cast<uintptr_t>(pcs_[i]) -
           fpchain_is_return_address(kinds_[i]);
  }

private:
  fpchain_walk_result result_ = {0, FPCHAIN_END_COMPLETE};
  void *pcs_[Capacity];
  uint8_t kinds_[Capacity];
};

/// An interpreted frame, as a local variable of the function that runs it.
class frame_scope {
public:
  [[gnu::always_inline]] explicit frame_scope(const void *pc) noexcept {
#ifdef __arm__ // an apcs frame pointer may lie just past its frame
    fpchain_push_frame(&frame_, pc, this);
#else // AddressSanitizer may keep *this off the stack
    fpchain_push_frame(&frame_, pc, __builtin_frame_address(0));
#endif
  }
  ~frame_scope() { fpchain_pop_frame(&frame_); }
  frame_scope(const frame_scope &) = delete;
  frame_scope &operator=(const frame_scope &) = delete;

  void set_pc(const void *pc) noexcept { frame_.pc = pc; }

private:
  fpchain_frame frame_;
};

/// A declared stack.
struct fiber : fpchain_fiber {
  fiber(const void *stack, size_t size) noexcept {
    fpchain_declare_fiber(this, stack, size);
  }
  fiber(const fiber &) = delete;
  fiber &operator=(const fiber &) = delete;
};

/// Links a fiber to the enclosing function, around a switch to it and back.
class fiber_scope {
public:
  [[gnu::always_inline]] explicit fiber_scope(fpchain_fiber &entered) noexcept {
    fpchain_enter_fiber(&entered);
  }
  ~fiber_scope() { fpchain_leave_fiber(); }
  fiber_scope(const fiber_scope &) = delete;
  fiber_scope &operator=(const fiber_scope &) = delete;
};

} // namespace fpchain

#endif
