/* Unwinds by .eh_frame and nothing else, to test that the tables are exact.
 *
 * libgcc cannot do this on ARM, and libunwind falls back on frame pointers,
 * which hides a missing table. This shares no code with fpchain's own walker.
 * It trusts the format of the tables, but not the rules in them.
 */
#include "expression.h"
#include "walkers.h"

#include <string.h>

enum { MAX_SAVED_ROWS = 4 };

struct rule {
  enum {
    SAME,
    UNDEFINED,
    AT_OFFSET,
    IS_OFFSET,
    IN_REGISTER,
    AT_EXPRESSION
  } how;
  word value;
};

struct row {
  unsigned cfa_register;
  word cfa_offset;
  const uint8_t *cfa_expression;
  struct rule rules[DWARF_REGISTERS + 1]; /* the last takes all the others */
};

struct cie {
  word code_factor, data_factor;
  unsigned return_register;
  bool has_augmentation;
  const uint8_t *code, *end;
};

static uint32_t fixed(const uint8_t **cursor, unsigned bytes) {
  uint32_t value = 0;
  for (unsigned i = 0; i < bytes; i++)
    value |= (uint32_t)*(*cursor)++ << 8 * i;
  return value;
}

static const uint8_t *skip_block(const uint8_t **cursor) {
  const uint8_t *block = *cursor;
  word length = uleb(cursor);
  *cursor += length;
  return block;
}

static unsigned column(word number) {
  return number < DWARF_REGISTERS ? number : DWARF_REGISTERS;
}

/* Runs the instructions that apply `distance` bytes into the function. */
static bool execute(const struct cie *cie, const uint8_t *code,
                    const uint8_t *end, word distance,
                    const struct row *initial, struct row *row) {
  struct row saved[MAX_SAVED_ROWS];
  unsigned saved_count = 0;
  for (word location = 0; code < end && location <= distance;) {
    uint8_t op = *code++;
    word operand = op & 0x3f;
    if (op >= 0x40)
      op &= 0xc0;
    else if ((op >= 0x05 && op <= 0x09) || op == 0x10 || op == 0x11 ||
             op == 0x14 || op == 0x16)
      operand = uleb(&code);
    struct rule *rule = &row->rules[column(operand)];
    switch (op) {
    case 0x00: /* nop */
    case 0x2c: /* negate_ra_state_with_pc */
    case 0x2d: /* negate_ra_state: code_address strips any signature */
      break;
    case 0x40: /* advance_loc */
      location += operand * cie->code_factor;
      break;
    case 0x02: /* advance_loc1, 2 and 4 */
    case 0x03:
    case 0x04:
      location += fixed(&code, 1 << (op - 2)) * cie->code_factor;
      break;
    case 0x80: /* offset */
    case 0x05: /* offset_extended */
    case 0x11: /* offset_extended_sf */
    case 0x14: /* val_offset */
      *rule = (struct rule){op == 0x14 ? IS_OFFSET : AT_OFFSET,
                            leb128(&code, op == 0x11) * cie->data_factor};
      break;
    case 0xc0: /* restore */
    case 0x06: /* restore_extended */
      *rule = initial->rules[column(operand)];
      break;
    case 0x07: /* undefined */
      rule->how = UNDEFINED;
      break;
    case 0x08: /* same_value */
      rule->how = SAME;
      break;
    case 0x09: /* register */
      *rule = (struct rule){IN_REGISTER, uleb(&code)};
      break;
    case 0x10: /* expression */
      *rule = (struct rule){AT_EXPRESSION, (word)skip_block(&code)};
      break;
    case 0x16: /* val_expression, of the shadow call stack */
      skip_block(&code);
      rule->how = UNDEFINED;
      break;
    case 0x0a: /* remember_state */
      if (saved_count == MAX_SAVED_ROWS)
        return false;
      saved[saved_count++] = *row;
      break;
    case 0x0b: /* restore_state */
      if (!saved_count)
        return false;
      *row = saved[--saved_count];
      break;
    case 0x0c: /* def_cfa */
    case 0x0d: /* def_cfa_register */
    case 0x12: /* def_cfa_sf */
      row->cfa_expression = NULL;
      row->cfa_register = uleb(&code);
      if (op != 0x0d)
        row->cfa_offset =
            op == 0x0c ? uleb(&code) : sleb(&code) * cie->data_factor;
      break;
    case 0x0e: /* def_cfa_offset */
      row->cfa_offset = uleb(&code);
      break;
    case 0x13: /* def_cfa_offset_sf */
      row->cfa_offset = sleb(&code) * cie->data_factor;
      break;
    case 0x0f: /* def_cfa_expression */
      row->cfa_expression = skip_block(&code);
      break;
    case 0x2e: /* GNU_args_size */
      uleb(&code);
      break;
    default:
      return false;
    }
  }
  return true;
}

static struct cie read_cie(const uint8_t *cursor) {
  struct cie cie;
  word length = fixed(&cursor, 4);
  cie.end = cursor + length;
  cursor += 5; /* the id and the version */
  cie.has_augmentation = *cursor == 'z';
  cursor += strlen((const char *)cursor) + 1;
  cie.code_factor = uleb(&cursor);
  cie.data_factor = sleb(&cursor);
  cie.return_register = *cursor++;
  if (cie.has_augmentation)
    skip_block(&cursor);
  cie.code = cursor;
  return cie;
}

/* Linkers and compilers use four-byte relative addresses on all our targets. */
static const uint8_t *find_fde(word pc) {
  const struct module *module = oracle_module_at(pc);
  const uint8_t *header = module ? module->eh_frame_hdr : NULL;
  if (!header || memcmp(header, "\x01\x1b\x03\x3b", 4) != 0)
    return NULL;
  const int32_t (*table)[2] = (const void *)(header + 12);
  size_t low = 0, high = *(const uint32_t *)(header + 8);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if ((word)header + table[middle][0] <= pc)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? header + table[low - 1][1] : NULL;
}

struct cached_row {
  word pc;
  unsigned return_register;
  struct row row;
};

/* Callers stay the same for many steps, and qemu runs this slowly. */
static const struct cached_row *find_row(word pc) {
  static struct cached_row cache[1021];
  struct cached_row *entry = &cache[pc % (sizeof cache / sizeof *cache)];
  if (entry->pc == pc)
    return entry;
  const uint8_t *cursor = find_fde(pc);
  if (!cursor)
    return NULL;
  word length = fixed(&cursor, 4);
  const uint8_t *body = cursor;
  struct cie cie = read_cie(body - fixed(&cursor, 4));
  word begin = code_address((word)body + 4 + (int32_t)fixed(&cursor, 4));
  if (pc - begin >= fixed(&cursor, 4))
    return NULL;
  if (cie.has_augmentation)
    skip_block(&cursor);
  struct row initial = {0};
  if (!execute(&cie, cie.code, cie.end, 0, &initial, &initial))
    return NULL;
  *entry = (struct cached_row){0, column(cie.return_register), initial};
  if (!execute(&cie, cursor, body + length, pc - begin, &initial, &entry->row))
    return NULL;
  entry->pc = pc;
  return entry;
}

/* Moves the machine to the caller, and gives the return address or zero. */
static word unwind(struct machine *machine, word pc) {
  const struct cached_row *found = find_row(pc);
  if (!found)
    return 0;
  const struct row *row = &found->row;
  word cfa = row->cfa_expression
                 ? oracle_evaluate(machine, row->cfa_expression, 0)
                 : read_register(machine, row->cfa_register) + row->cfa_offset;
  word caller[DWARF_REGISTERS];
  memcpy(caller, machine->registers, sizeof caller);
  caller[DWARF_SP] = cfa;
  for (unsigned i = 0; i < DWARF_REGISTERS; i++) {
    const struct rule *rule = &row->rules[i];
    if (rule->how == SAME)
      continue;
    if (rule->how == UNDEFINED)
      caller[i] = 0;
    else if (rule->how == IS_OFFSET)
      caller[i] = cfa + rule->value;
    else if (rule->how == IN_REGISTER)
      caller[i] = read_register(machine, rule->value);
    else if (rule->how == AT_OFFSET)
      caller[i] = load(machine, cfa + rule->value);
    else
      caller[i] =
          load(machine, oracle_evaluate(machine, (void *)rule->value, cfa));
  }
  memcpy(machine->registers, caller, sizeof caller);
  word address = read_register(machine, found->return_register);
  return machine->failed ? 0 : code_address(address);
}

size_t oracle_walk_tables(const ucontext_t *context, struct range stack,
                          void **pcs, size_t max) {
  struct state at = context_state(context);
  struct machine machine = {.stack = stack};
  /* A signal may overwrite what lies below, so a rule must not point there. */
  machine.stack.begin = at.sp - RED_ZONE_BYTES;
  for (unsigned i = 0; i < DWARF_REGISTERS; i++)
    machine.registers[i] = context_register(context, i);
  size_t count = 0;
  for (word pc = at.pc; pc;) {
    pcs[count++] = (void *)pc;
    pc = count < max ? unwind(&machine, pc - (count > 1)) : 0;
  }
  return count;
}
