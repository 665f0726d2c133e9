/* usage: app N [FILE]
 * Recurses 10,000 deep, N times. Then prints FILE's first line. */
#include <stdio.h>
#include <stdlib.h>

static volatile unsigned sink;

__attribute__((noinline)) static unsigned descend(unsigned depth) {
  if (!depth)
    return sink;
  return descend(depth - 1) * 31 ^ depth;
}

int main(int argc, char **argv) {
  unsigned sum = 0;
  for (long n = strtol(argv[1], NULL, 10); n > 0; n--)
    sum += descend(10000);
  printf("sum %u\n", sum);
  char line[4096];
  FILE *file = argc > 2 ? fopen(argv[2], "r") : NULL;
  if (file && fgets(line, sizeof line, file))
    puts(line);
  return 0;
}
