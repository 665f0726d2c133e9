/* The contract between the plugin, the runtime and `fpchain check`.
 *
 * In code that fpchain compiles, at every instruction, the frame register
 * points at a valid frame record whose links lead to the start of the thread.
 * Until a function has linked its own record, and after it has unlinked it,
 * that is the record of its nearest caller that has one. A record is complete
 * before the register points at it, and older records lie at higher addresses
 * of the same stack.
 *
 * Compiled code also carries DWARF call-frame information in .eh_frame that is
 * exact at every instruction, which is how a walker finds the immediate caller
 * of a function whose record is not linked.
 *
 * Every number and structure here is stored in users' objects. A later format
 * takes a new note type and new section names, and leaves these as they are.
 */
#ifndef FPCHAIN_ABI_H
#define FPCHAIN_ABI_H

#include <stdint.h>

#define FPCHAIN_ABI_VERSION 1

/* Where a function has a record of its own (--frames). */
enum fpchain_frames {
  FPCHAIN_FRAMES_OFF = 0,     /* no promise; such code is not in the table */
  FPCHAIN_FRAMES_RESERVE = 1, /* only if its frame needs the register */
  FPCHAIN_FRAMES_CALLS = 2,   /* at every call that returns to it */
  FPCHAIN_FRAMES_ALL = 3      /* on every path */
};

/* The frame register, and the shape of the record that it points at. */
enum fpchain_layout {
  FPCHAIN_LAYOUT_X86_64 = 1,
  FPCHAIN_LAYOUT_I386 = 2,
  FPCHAIN_LAYOUT_AARCH64 = 3, /* the return address may be signed */
  FPCHAIN_LAYOUT_ARM_APCS = 4,
  FPCHAIN_LAYOUT_ARM_AAPCS = 5,
  FPCHAIN_LAYOUT_ARM_R7 = 6
};

struct fpchain_layout_info {
  const char *name; /* null for an unknown layout */
  const char *register_name;
  uint8_t dwarf_register;
  uint8_t word_bytes;
  int8_t previous_fp_offset; /* in bytes, from the frame register */
  int8_t return_address_offset;
};

static inline struct fpchain_layout_info
fpchain_describe_layout(unsigned layout) {
  static const struct fpchain_layout_info layouts[] = {
      {0, 0, 0, 0, 0, 0},
      {"x86-64", "rbp", 6, 8, 0, 8},
      {"i386", "ebp", 5, 4, 0, 4},
      {"aarch64", "x29", 29, 8, 0, 8},
      {"apcs", "r11", 11, 4, -12, -4},
      {"aapcs", "r11", 11, 4, 0, 4},
      {"r7", "r7", 7, 4, 0, 4}};
  return layouts[layout < sizeof layouts / sizeof *layouts ? layout : 0];
}

/* The code table: which code was compiled, and how.
 *
 * Each function, or each part of one that was split, has an entry in an
 * allocated SHF_LINK_ORDER section, so --gc-sections drops the entry with the
 * code. GNU ld and lld sort the entries by address; other linkers may not.
 */
#define FPCHAIN_CODE_SECTION ".fpchain.code"

enum fpchain_code_flags {
  FPCHAIN_CODE_CHANGED_CONVENTION = 1, /* its register map is not LLVM's */
  FPCHAIN_CODE_ASM_CLOBBER = 2 /* inline asm in it borrows the register */
};

struct fpchain_code {
  int32_t start;   /* from this field to the code, without the Thumb bit */
  uint32_t size;   /* in bytes */
  uint8_t version; /* FPCHAIN_ABI_VERSION */
  uint8_t frames;  /* enum fpchain_frames */
  uint8_t layout;  /* enum fpchain_layout */
  uint8_t flags;   /* enum fpchain_code_flags */
};

/* A loaded program has no section headers, so a PT_NOTE entry of this name and
 * of type FPCHAIN_ABI_VERSION locates its table. LTO may leave several, all
 * equal. The bounds are two empty sections that the linker places around the
 * table: a reference to __start_ would make GNU ld keep every function.
 */
#define FPCHAIN_NOTE_SECTION ".note.fpchain"
#define FPCHAIN_NOTE_NAME "fpchain"
#define FPCHAIN_BEGIN_SECTION ".fpchain.begin"
#define FPCHAIN_END_SECTION ".fpchain.end"

struct fpchain_note {
  int32_t begin; /* from this field to the first entry */
  int32_t end;   /* from this field to just past the last */
};

/* The symbol list: the non-local functions that an object defines or refers to
 * with a changed calling convention. The section is allocated and retained,
 * and absent where there are none. Entries are unaligned, and each is followed
 * by the symbol's name and a zero byte.
 */
#define FPCHAIN_SYMBOLS_SECTION ".fpchain.symbols"

enum fpchain_symbol_role {
  FPCHAIN_SYMBOL_DEFINED = 1,
  FPCHAIN_SYMBOL_REFERENCED = 2
};

struct fpchain_symbol {
  uint8_t version;       /* FPCHAIN_ABI_VERSION */
  uint8_t role;          /* enum fpchain_symbol_role */
  uint8_t convention[2]; /* LLVM's CallingConv::ID, little-endian */
};

#endif
