/* usage: libraries memcpy|malloc|qsort
 * Spends a second in that part of the C library, called from `caller`. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { COUNT = 4096 };
static int from[COUNT], to[COUNT];
static void *volatile blocks[COUNT];

static int compare(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

__attribute__((noinline)) void caller(int part) {
  for (int i = 0; i < COUNT && part == 0; ++i)
    memcpy(to, from, sizeof to);
  for (size_t i = 0; i < COUNT && part == 1; ++i) {
    free(blocks[i]);
    blocks[i] = malloc(16 + i * 37 % 2000);
  }
  if (part == 2) {
    memcpy(to, from, sizeof to);
    qsort(to, COUNT, sizeof *to, compare);
  }
  blocks[0] = blocks[0];
}

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  int part = !strcmp(argv[1], "memcpy")   ? 0
             : !strcmp(argv[1], "malloc") ? 1
                                          : 2;
  for (int i = 0; i < COUNT; ++i)
    from[i] = i * 7919 % COUNT;
  while (clock() < CLOCKS_PER_SEC)
    for (int turn = 0; turn < 20; ++turn)
      caller(part);
}
