/* Exceptions in the style of OCaml: each thread has a stack of handlers, and a
 * raise jumps to the newest in constant time. Nothing in between runs, neither
 * destructors nor cleanups. The frame chain holds at every instruction.
 *
 *   struct fpchain_handler handler;
 *   if (fpchain_push_handler(&handler) == 0) {
 *     work();
 *     fpchain_pop_handler(&handler);
 *   } else {
 *     recover(handler.value);
 *   }
 *
 * Generated IR declares the same on every target:
 *
 *   %handler = alloca [24 x i64], align 8     ; the value is its first ptr
 *   declare i32 @fpchain_push_handler(ptr) returns_twice nounwind
 *   declare void @fpchain_pop_handler(ptr) nounwind
 *   declare void @fpchain_raise(ptr) noreturn nounwind
 *   declare void @fpchain_reraise(ptr) noreturn nounwind
 */
#ifndef FPCHAIN_RAISE_H
#define FPCHAIN_RAISE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The exit status after an uncaught raise has printed its stack. */
#define FPCHAIN_UNCAUGHT_STATUS 2

struct fpchain_handler {
  void *value; /* what was raised */
  uint64_t opaque[23] __attribute__((aligned(8)));
};

/* Returns 0 with the handler pushed, and 1 after a raise, which pops it. The
 * caller must not return or make a tail call while the handler is pushed. As
 * with setjmp, a local that changes after the push and is read after the raise
 * must be volatile. The signal mask is neither saved nor restored. */
__attribute__((returns_twice, nothrow)) int
fpchain_push_handler(struct fpchain_handler *handler);

/* Pops this handler and any newer ones. */
__attribute__((nothrow)) void
fpchain_pop_handler(struct fpchain_handler *handler);

/* A raise begins a new recorded backtrace; a re-raise adds to the last. */
__attribute__((noreturn, nothrow)) void fpchain_raise(void *value);
__attribute__((noreturn, nothrow)) void fpchain_reraise(void *value);

/* Makes this thread's raises record their backtraces in pcs, until it is called
 * with a null pointer. A backtrace is the return addresses from the function
 * that raised to the one that pushed the handler, cut short at max. */
void fpchain_record_raises(void **pcs, size_t max);

/* The number of entries in the last recorded backtrace. */
size_t fpchain_raise_depth(void);

/* For switching fibers: makes newest the thread's stack of handlers, null being
 * an empty one, and returns the stack that it replaces. */
struct fpchain_handler *fpchain_swap_handlers(struct fpchain_handler *newest);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
