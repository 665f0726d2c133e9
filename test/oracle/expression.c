/* Only the operators of PLTs, realigned frames and scalable vectors. */
#include "expression.h"

static word binary(struct machine *machine, uint8_t op, word a, word b) {
  switch (op) {
  case 0x1a: /* and */
    return a & b;
  case 0x1c: /* minus */
    return a - b;
  case 0x1e: /* mul */
    return a * b;
  case 0x22: /* plus */
    return a + b;
  case 0x24: /* shl */
    return a << b;
  case 0x2a: /* ge */
    return (intptr_t)a >= (intptr_t)b;
  default:
    machine->failed = true;
    return 0;
  }
}

word oracle_evaluate(struct machine *machine, const uint8_t *code, word cfa) {
  word stack[16] = {cfa}, *top = stack;
  word length = uleb(&code);
  for (const uint8_t *end = code + length; code < end && !machine->failed;) {
    uint8_t op = *code++;
    if (op >= 0x30 && op < 0x50) { /* lit */
      *++top = op - 0x30;
    } else if ((op >= 0x70 && op < 0x90) || op == 0x92) { /* breg, bregx */
      word base = read_register(machine, op == 0x92 ? uleb(&code) : op - 0x70U);
      *++top = base + sleb(&code);
    } else if (op == 0x10 || op == 0x11) { /* constu, consts */
      *++top = leb128(&code, op == 0x11);
    } else if (op == 0x23) { /* plus_uconst */
      *top += uleb(&code);
    } else if (op == 0x06) { /* deref */
      *top = load(machine, *top);
    } else if (top > stack) {
      top--;
      *top = binary(machine, op, top[0], top[1]);
    } else {
      machine->failed = true;
    }
    machine->failed |= top == stack + 15;
  }
  return *top;
}
