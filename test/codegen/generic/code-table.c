// The code table lists exactly the functions that reach the output, and its
// note finds it, whichever tools link and strip the program.
//
// DEFINE: %{cc} = fpchain-cc -O2 -ffunction-sections -Wl,--gc-sections %s -o %t
// DEFINE: %{lto} = clang -O2 -fuse-ld=lld -Wl,--gc-sections,--load-pass-plugin=%{plugin} -I%{root}/runtime/include %s -o %t
// RUN: %{cc} -fuse-ld=bfd && %t | FileCheck %s
// RUN: strip %t && %t | FileCheck %s
// RUN: %{cc} -fuse-ld=lld && llvm-strip --strip-sections %t && %t | FileCheck %s
// RUN: %{cc} -fno-integrated-as -static && %t | FileCheck %s
// RUN: %{lto} -flto=full && %t | FileCheck %s
// RUN: %{lto} -flto=thin && %t | FileCheck %s
// RUN: fpchain-cc -O2 -r %s -o %t.o
// RUN: fpchain-cc %t.o -o %t && %t | FileCheck %s --check-prefix=UNCOLLECTED
// UNCOLLECTED: 4 entries
//
// CHECK-DAG: reserved: version 1 frames 1 layout 1 flags 0
// CHECK-DAG: main: version 1 frames 3 layout 1 flags 0
// CHECK-DAG: print_table: version 1 frames 3 layout 1 flags 0
// CHECK:     3 entries

#define _GNU_SOURCE
#include <fpchain/abi.h>
#include <fpchain/annotate.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

int main(void);
int unreferenced(void) { return 1; }
FPCHAIN_FRAMES("reserve") __attribute__((noinline)) void reserved(void) {
  fflush(stdout);
}
FPCHAIN_FRAMES("off") __attribute__((noinline)) void unlisted(void) {
  fflush(stderr);
}

static const void *target_of(const int32_t *field) {
  return (const char *)field + *field;
}

static int print_table(struct dl_phdr_info *object, size_t size, void *data) {
  const struct fpchain_note *found = 0;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    const char *at = (const char *)(object->dlpi_addr + segment->p_vaddr);
    const char *end = at + (segment->p_type == PT_NOTE ? segment->p_memsz : 0);
    while (at < end) {
      const ElfW(Nhdr) *note = (const void *)at;
      const char *name = (const char *)(note + 1);
      const char *body = name + ((note->n_namesz + 3) & ~3U);
      if (strcmp(name, FPCHAIN_NOTE_NAME) == 0)
        found = (const void *)body;
      at = body + ((note->n_descsz + 3) & ~3U);
    }
  }
  if (!found)
    return 1;
  const struct fpchain_code *first = target_of(&found->begin);
  const struct fpchain_code *last = target_of(&found->end);
  for (const struct fpchain_code *code = first; code < last; code++) {
    const void *start = target_of(&code->start);
    printf("%s: version %d frames %d layout %d flags %d\n",
           start == main          ? "main"
           : start == reserved    ? "reserved"
           : start == print_table ? "print_table"
                                  : "?",
           code->version, code->frames, code->layout, code->flags);
  }
  printf("%td entries\n", last - first);
  return 1;
}

int main(void) {
  dl_iterate_phdr(print_table, 0);
  reserved();
  unlisted();
}
