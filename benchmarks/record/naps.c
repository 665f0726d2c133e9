/* usage: naps MICROSECONDS
 * Sleeps for that long again and again, and prints the seconds that it slept.
 */
#include "work.h"

#include <unistd.h>

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  double start = clock_ms(CLOCK_MONOTONIC);
  while (clock_ms(CLOCK_MONOTONIC) < start + 2000)
    REQUIRE(!usleep(strtol(argv[1], NULL, 10)));
  printf("%f\n", (clock_ms(CLOCK_MONOTONIC) - start - cpu_ms()) / 1000);
}
