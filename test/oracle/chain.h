/* Lets a running test assert what a profiler would see.
 *
 * The walk is perf's plain loop, in the layout that the code table gives for
 * the calling function, or that CHAIN_LAYOUT names (for stock builds on ARM).
 * A failed check prints both stacks and exits with status 1.
 */
#ifndef FPCHAIN_TEST_CHAIN_H
#define FPCHAIN_TEST_CHAIN_H

#ifdef __cplusplus
extern "C" {
#endif

#define NOINLINE __attribute__((noinline))

/* After a call, keeps it from becoming a tail call. */
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

/* A sample at this call must begin with `names`: the calling function, then its
 * callers, separated by spaces. "*" matches any one function and "..." any
 * number. A C++ function matches its unqualified name. IR must not mark the
 * call `tail`.
 */
#ifdef __clang__
__attribute__((not_tail_called))
#endif
void chain_expect(const char *names);

/* Takes the sample at the next SIGSEGV instead, and then ends the program. This
 * looks into code that makes no call. Exiting without the fault is a failure.
 */
void chain_expect_at_fault(const char *names);

void chain_expect_value(const char *what, long got, long want);

#ifdef __cplusplus
}
#endif

#endif
