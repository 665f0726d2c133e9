/* For C code that Lam calls. `extern f(n, fun g)` in Lam is
 *
 *   long f(long n, lam_function g);
 *
 * A raise may pass through such a function, as a longjmp would.
 */
#ifndef LAM_RUNTIME_H
#define LAM_RUNTIME_H

#define LAM_MAX_ARGUMENTS 6

typedef const struct lam_closure *lam_function;

/* Calls a Lam function that takes count integers and returns one. */
long lam_call(lam_function function, int count, const long *arguments);

#endif
