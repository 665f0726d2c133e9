// Runs the programs that convention_program.py writes.
#include "chain.h"

#include <cstdio>

extern "C" {
struct Program {
  int seed;
  void (*outer)();
};
extern const Program programs[];

char wrong;
char stepping; // The oracle would spend its time in the checker and in throws.
int laps;
void *lap_sp;

void *hipe_process; // Its one field is the stack's limit, which is never met.
void inc_stack_0() { __builtin_trap(); }

void throw_exception() { throw 1; }

NOINLINE void run_program(const Program &program) {
  laps = stepping ? 1 : 100;
  lap_sp = nullptr;
  program.outer();
  NO_TAIL_CALL();
}
}

int main(int argc, char **) {
  stepping = argc > 1;
  for (const Program *program = programs; program->outer; program++) {
    run_program(*program);
    if (wrong) {
      std::fprintf(stderr, "program %d has a wrong value\n", program->seed);
      return 1;
    }
  }
}
