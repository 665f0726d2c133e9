/* Spins in code that it has generated, and lists that in a perf map. */
#include "work.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void) {
  static const unsigned char jump_to_self[] = {0xeb, 0xfe};
  void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, jump_to_self, sizeof jump_to_self);
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE *map = fopen(path, "w");
  REQUIRE(map && fprintf(map, "%p 2 made_here\n", code) && !fclose(map));
  puts("ready");
  fflush(stdout);
  ((void (*)(void))code)();
}
