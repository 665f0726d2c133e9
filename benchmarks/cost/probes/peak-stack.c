/* Preloaded, this paints the main thread's stack, and at exit appends to the
 * file $PEAK_STACK how many bytes of it have been written. */
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { MOST_BYTES = 64 << 20, PAINT = 0xa5 };

extern char *__libc_stack_end;
static const volatile unsigned char *lowest;

__attribute__((constructor)) static void paint(void) {
  struct rlimit limit;
  size_t size = MOST_BYTES;
  if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < size)
    size = limit.rlim_cur;
  /* The arguments and the environment may take a quarter. */
  size = size / 8 * 5;
  volatile unsigned char *area = alloca(size);
  for (size_t i = size; i > 0; i--)
    area[i - 1] = PAINT;
  lowest = area;
}

__attribute__((destructor)) static void report(void) {
  const volatile unsigned char *touched = lowest;
  while (*touched == PAINT)
    touched++;
  const char *path = getenv("PEAK_STACK");
  FILE *file = path ? fopen(path, "a") : NULL;
  if (!file)
    return;
  /* In whole words: a stored pointer's low byte may match the paint. */
  size_t bytes = (size_t)__libc_stack_end - (size_t)touched;
  fprintf(file, "%zu\n", (bytes + 7) / 8 * 8);
  fclose(file);
}
