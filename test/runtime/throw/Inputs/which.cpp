#include "Trace.h"

int main() { return puts(unwinder()) == EOF; }
