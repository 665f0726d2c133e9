/* usage: recursion ROUNDS
 * The worst case for frame records: tiny functions that recurse deeply. */
#include <stdio.h>
#include <stdlib.h>

enum { DEPTH = 50000 };

struct node {
  struct node *next;
  unsigned value;
};

static unsigned fib(unsigned n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

static unsigned ackermann(unsigned m, unsigned n) {
  if (m == 0)
    return n + 1;
  return ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

/* A right fold that no accumulator can turn into a loop. */
static unsigned fold(const struct node *list) {
  return list ? (fold(list->next) * 31) ^ list->value : 0;
}

int main(int argc, char **argv) {
  static struct node nodes[DEPTH];
  if (argc != 2)
    return 2;
  for (unsigned i = 0; i + 1 < DEPTH; i++)
    nodes[i] = (struct node){&nodes[i + 1], i};
  unsigned total = 0;
  for (unsigned round = strtoul(argv[1], NULL, 10); round > 0; round--)
    total += fib(25 + (round & 1)) + ackermann(2 + (round & 1), 6) +
             fold(&nodes[round & 1]);
  printf("%u\n", total);
  return 0;
}
