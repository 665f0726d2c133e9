// usage: program UNITS [empty]
// The program that each profiler is run on, perhaps under an empty handler.
#include "EmptyHandler.h"
#include "Workload.h"

int main(int argc, char **argv) {
  if (argc > 2)
    EmptyHandler().enable(true);
  workload::run(argc > 1 ? strtol(argv[1], nullptr, 10) : 0);
}
