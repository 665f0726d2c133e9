/* The C half of callbacks.lam. */
#include "../runtime.h"

long sum_over(long first, long last, lam_function term) {
  long sum = 0;
  for (long n = first; n <= last; ++n)
    sum += lam_call(term, 1, &n);
  return sum;
}
