/* Builds a stack out of many distinct functions, in an order given at run time.
 */
#ifndef FPCHAIN_BENCHMARKS_WALK_STACK_H
#define FPCHAIN_BENCHMARKS_WALK_STACK_H

#ifdef __cplusplus
extern "C" {
#endif

/* Each function calls that of the next step. The last step is the benchmark. */
struct step {
  void (*function)(const struct step *);
};

enum { COMPILED_FUNCTIONS = 4096, FOREIGN_FUNCTIONS = 512 };
extern const struct step compiled_steps[COMPILED_FUNCTIONS];
/* In a shared library without frame pointers. */
extern const struct step foreign_steps[FOREIGN_FUNCTIONS];

#ifdef __cplusplus
}
#endif

#endif
