/* A signal after every instruction. Each one overwrites the stack below the red
 * zone. Except on ARM, whose tables are not meant for it, libgcc's unwinder must
 * then recover the callee-saved registers that the function was entered with.
 * Under qemu it needs the oracle's plugin.
 */
#ifndef FPCHAIN_TEST_STORM_H
#define FPCHAIN_TEST_STORM_H

#ifdef __cplusplus
extern "C" {
#endif

/* Steps the next call of `function`. */
void storm_begin(void (*function)(void));
/* Fails if the function was never entered. */
void storm_end(void);

/* Around a throw, which takes tens of thousands of instructions. */
void storm_pause(void);
void storm_resume(void);

#ifdef __cplusplus
}
#endif

#endif
