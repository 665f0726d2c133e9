/* The single-step oracle. By default run.py steps all of main, and a test needs
 * nothing from this header. docs/testing.md describes the verdicts.
 */
#ifndef FPCHAIN_TEST_ORACLE_H
#define FPCHAIN_TEST_ORACLE_H

#ifdef __cplusplus
extern "C" {
#endif

/* Calls function(argument). Under `run.py --manual`, these calls are all that
 * is stepped. Any thread may call it, one at a time.
 */
void oracle_run(void (*function)(void *), void *argument);

#ifdef __cplusplus
}
#endif

#endif
