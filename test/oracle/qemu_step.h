/* How a program asks qemu_step.c for a trap flag. */
#ifndef FPCHAIN_TEST_QEMU_STEP_H
#define FPCHAIN_TEST_QEMU_STEP_H

/* A signal handler calls getpid(QEMU_STEP_REQUEST, begin, end). After it has
 * returned, SIGTRAP follows the first instruction outside [begin, end), or the
 * first system call.
 *
 * The range is for code that a signal would keep from ever finishing: a system
 * call, which would restart, and a load-exclusive up to its store.
 */
#define QEMU_STEP_REQUEST 0x53746570

#endif
