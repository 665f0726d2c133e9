/* Capturing stacks. docs/walker.md is the manual.
 *
 * Every function here is async-signal-safe, keeps errno and needs no set-up
 * call, except the two that register code. Addresses never carry a Thumb bit
 * or a pointer-authentication signature.
 */
#ifndef FPCHAIN_WALK_H
#define FPCHAIN_WALK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* As backtrace(3): pcs[0] is a return address into the caller. */
size_t fpchain_backtrace(void **pcs, size_t max);

/* From a signal's ucontext_t: pcs[0] is the interrupted pc. */
size_t fpchain_backtrace_context(const void *ucontext, void **pcs, size_t max);

/* Why a walk ended. */
enum fpchain_end {
  FPCHAIN_END_COMPLETE = 0,      /* at the start of a thread or a fiber */
  FPCHAIN_END_BUFFER_FULL = 1,   /* there is at least one more entry */
  FPCHAIN_END_UNKNOWN_CODE = 2,  /* nothing describes the last entry's frame */
  FPCHAIN_END_CORRUPT = 3,       /* a bad link, address or unwind table */
  FPCHAIN_END_COPY_EXHAUSTED = 4 /* the stack goes on beyond its copy */
};

/* What an entry is. */
enum fpchain_entry {
  FPCHAIN_ENTRY_RETURN_ADDRESS = 0, /* subtract 1 before looking it up */
  FPCHAIN_ENTRY_EXACT_PC = 1,       /* interrupted, or a trampoline's start */
  FPCHAIN_ENTRY_INTERPRETED = 2,    /* the pc of a struct fpchain_frame */
  /* A return address from the frame record of code that nothing describes, as
   * perf's plain walk would take it. Callers may be missing before it.
   */
  FPCHAIN_ENTRY_TRUSTED = 3
};

static inline int fpchain_is_return_address(unsigned kind) {
  return kind == FPCHAIN_ENTRY_RETURN_ADDRESS || kind == FPCHAIN_ENTRY_TRUSTED;
}

struct fpchain_walk_result {
  size_t count;
  enum fpchain_end end;
};

/* Walks from `ucontext`, or from the caller if that is null. Unless `kinds` is
 * null, kinds[i] gets the enum fpchain_entry of pcs[i].
 */
struct fpchain_walk_result fpchain_walk(const void *ucontext, void **pcs,
                                        uint8_t *kinds, size_t max);

/* Walks a stack that was copied earlier in this process, on any thread. `copy`
 * holds the `size` bytes that were at `address` when `ucontext` was taken.
 */
struct fpchain_walk_result fpchain_walk_copy(const void *ucontext,
                                             const void *copy, size_t size,
                                             uintptr_t address, void **pcs,
                                             uint8_t *kinds, size_t max);

/* "complete", "buffer full", "unknown code", "corrupt" or "copy exhausted". */
const char *fpchain_end_name(enum fpchain_end end);

/* Declares that generated code has a frame record at each of its calls. Unless
 * `name` is null, it also goes to /tmp/perf-PID.map. Returns 0 or an errno
 * value, and then has registered nothing.
 */
int fpchain_register_code(const void *start, size_t size, const char *name);

/* Call it before the memory is reused. Returns 0 or an errno value. */
int fpchain_unregister_code(const void *start, size_t size);

/* One activation of an interpreted function. Walks report `pc` as the caller of
 * the native function that runs it; the interpreter may change it at any time.
 */
struct fpchain_frame {
  const void *volatile pc;
  const void *anchor;
  struct fpchain_frame *previous;
};

/* `anchor` is the address of any local variable of that native function.
 * `frame` itself may lie anywhere.
 */
void fpchain_push_frame(struct fpchain_frame *frame, const void *pc,
                        const void *anchor);

/* Removes `frame` and all that were pushed after it. */
void fpchain_pop_frame(struct fpchain_frame *frame);

/* Removes all that were pushed after `frame`, or all if it is null. It is for
 * the place where a longjmp or a raise lands.
 */
void fpchain_unwind_to_frame(struct fpchain_frame *frame);

/* A stack that the program switches to. The contents are private. */
struct fpchain_fiber {
  uintptr_t opaque[12];
};

void fpchain_declare_fiber(struct fpchain_fiber *fiber, const void *stack,
                           size_t size);

/* Links the fiber to the calling function: walks that reach the fiber's start
 * go on there. Call it before each switch to the fiber, on any thread, and call
 * fpchain_leave_fiber from the same function when control is back.
 */
void fpchain_enter_fiber(struct fpchain_fiber *fiber);
void fpchain_leave_fiber(void);

/* Before a switch from one fiber straight to another, hands the link over. */
void fpchain_relink_fiber(struct fpchain_fiber *next);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
