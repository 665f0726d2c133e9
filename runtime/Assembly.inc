#include "arch/Assembly.inc"
