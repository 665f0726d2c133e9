/* Functions for made-up samples to point into. The program never runs. */
volatile int sink;

static inline __attribute__((always_inline)) void inlined(void) { sink = 1; }

/* Built without a frame, it begins with the inlined code. */
__attribute__((noinline)) void leaf(void) { inlined(); }

__attribute__((noinline)) static void hidden(void) { sink = 2; }

__attribute__((noinline)) void middle(void) {
  leaf();
  hidden();
  sink = 3;
}

int main(void) {
  middle();
  return 0;
}
