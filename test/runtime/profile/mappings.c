// Code keeps its name when its file is deleted or when it moves to anonymous
// memory, and gives it up when generated code takes its place. A new library
// costs the same however many there are.
//
// RUN: %{fresh}
// RUN: export FPCHAIN_OUTPUT=out.data
// RUN: fpchain-cc -O2 -fPIC -shared %S/Inputs/plugin.c -DNAME=inside -o kept.so -Wl,--build-id=0x0011223344556677889900112233445566778899
// RUN: %{profiled} %{x64} %s -o program
//
// RUN: cp kept.so 0.so && ./program deleted
// RUN: perf script -i out.data --show-mmap-events | grep '<0011223344556677889900112233445566778899>.*0.so (deleted)'
// RUN: cp kept.so 0.so && ./program moved
// RUN: %{expect} out.data 'near(ms("inside run main"), 60)' 'near(ms("spin main"), 60)'
// RUN: ./program reused
// RUN: perf script -i out.data -G -F ip,dso | tail -5 | grep 'perf-[0-9]*.map'
//
// RUN: tee {1..299}.so < kept.so > /dev/null && ./program many
// RUN: %{expect} out.data 'share("run main") > .6' 'count("inside run") == count("inside")'
#include "work.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

BUSY(spin)

typedef void (*runner)(double ms);

static void *load(int number, runner *run) {
  char name[32];
  snprintf(name, sizeof name, "./%d.so", number);
  void *library = dlopen(name, RTLD_NOW);
  REQUIRE(library);
  *run = (runner)dlsym(library, "run");
  return library;
}

static int move_code(struct dl_phdr_info *object, size_t size, void *unused) {
  if (*object->dlpi_name && !strstr(object->dlpi_name, "/0.so"))
    return 0;
  for (const ElfW(Phdr) *segment = object->dlpi_phdr;
       segment != object->dlpi_phdr + object->dlpi_phnum; segment++) {
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
      continue;
    char *code = (char *)(object->dlpi_addr + (segment->p_vaddr & -4096));
    size = segment->p_memsz + segment->p_vaddr % 4096;
    char *copy = mmap(0, size, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, code, size);
    REQUIRE(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, code) ==
            code);
  }
  return unused != 0;
}

static void generate_at(runner place) {
  // 1: dec %rdi; jnz 1b; ret
  static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
  char *page = (char *)((size_t)place & -4096);
  REQUIRE(mmap(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
               0) == page);
  memcpy(page, loop, sizeof loop);
  ((void (*)(long))page)(200000000);
}

static double samplers_ms(void) {
  return clock_ms(CLOCK_PROCESS_CPUTIME_ID) - cpu_ms();
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  runner run;
  void *library = load(0, &run);
  if (strcmp(argv[1], "deleted") == 0)
    unlink("0.so");
  if (strcmp(argv[1], "moved") == 0)
    dl_iterate_phdr(move_code, 0);
  run(60);
  spin(60);
  if (strcmp(argv[1], "reused") == 0) {
    dlclose(library);
    generate_at(run);
  }
  if (strcmp(argv[1], "many") == 0) {
    for (int i = 1; i < 300; i++) {
      load(i, &run);
      run(2);
    }
    REQUIRE(samplers_ms() < cpu_ms() / 4);
  }
}
