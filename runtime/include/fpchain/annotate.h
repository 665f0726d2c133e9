/* Per-function control of the plugin. */
#ifndef FPCHAIN_ANNOTATE_H
#define FPCHAIN_ANNOTATE_H

/* Compiles one function in another mode than the rest of its file:
 *
 *   FPCHAIN_FRAMES("off") void kernel(void) { ... }
 *
 * A copy that is inlined takes the mode of its caller.
 */
#ifdef __clang__
#define FPCHAIN_FRAMES(mode) __attribute__((annotate("fpchain-frames=" mode)))
#else
#define FPCHAIN_FRAMES(mode)
#endif

#endif
