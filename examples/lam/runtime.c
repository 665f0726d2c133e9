/* Lam's runtime. It is plain C: fpchain leaves the C convention as it is, and
 * handlers come from fpchain/raise.h, which the generated code calls itself. */
#include "runtime.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct lam_closure {
  void *code;
  long arity;
  long captured[];
};

/* CodeGen.cpp defines these. */
extern const lam_function lam_main;
long lam_enter(lam_function, long, long, long, long, long, long);

static int argument_count;
static char **argument_values;

_Noreturn void lam_fail(const char *where, const char *message) {
  fflush(stdout);
  fprintf(stderr, "%s: error: %s\n", where, message);
  exit(1);
}

/* There is no collector: closures last as long as the program. */
void *lam_allocate(long words) {
  void *memory = malloc(words * sizeof(long));
  if (!memory)
    lam_fail(argument_values[0], "out of memory");
  return memory;
}

long lam_call(lam_function function, int count, const long *arguments) {
  if (count != function->arity)
    lam_fail("lam_call", "the function takes another number of arguments");
  long words[LAM_MAX_ARGUMENTS] = {0};
  for (int i = 0; i < count; ++i)
    words[i] = (long)((unsigned long)arguments[i] << 1 | 1);
  long result = lam_enter(function, words[0], words[1], words[2], words[3],
                          words[4], words[5]);
  if (!(result & 1))
    lam_fail("lam_call", "the function returned a function, not an integer");
  return result >> 1;
}

long lam_print(long n) {
  printf("%ld\n", n);
  fflush(stdout); /* an uncaught raise does not flush */
  return n;
}

long lam_arg(long index, long otherwise) {
  if (index < 1 || index >= argument_count)
    return otherwise;
  char *text = argument_values[index], *end;
  errno = 0;
  long n = strtol(text, &end, 10);
  if (errno || end == text || *end || n >> 62 != n >> 63)
    lam_fail(text, "the argument is not an integer of 63 bits");
  return n;
}

int main(int argc, char **argv) {
  argument_count = argc;
  argument_values = argv;
  lam_enter(lam_main, 0, 0, 0, 0, 0, 0);
  return 0;
}
