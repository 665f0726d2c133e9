/* Names come from each file's own symbol table, because dladdr knows neither
 * static functions nor static programs.
 */
#include "program.h"

#include <fcntl.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct code {
  struct range range;
  const struct fpchain_code *entry;
};

/* A sorted array of structures that begin with a range. */
struct table {
  char *items;
  size_t count, capacity, item_bytes;
};

static struct table modules = {.item_bytes = sizeof(struct module)};
static struct table functions = {.item_bytes = sizeof(struct function)};
static struct table codes = {.item_bytes = sizeof(struct code)};

void oracle_die(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fflush(stdout);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  _exit(1);
}

static void *item(const struct table *table, size_t index) {
  return table->items + index * table->item_bytes;
}

static void append(struct table *table, const void *value) {
  if (table->count == table->capacity) {
    table->capacity = 2 * table->capacity + 64;
    char *items = realloc(table->items, table->capacity * table->item_bytes);
    if (!items)
      oracle_die("oracle: out of memory");
    table->items = items;
  }
  memcpy(item(table, table->count++), value, table->item_bytes);
}

static int by_address(const void *left, const void *right) {
  const struct range *a = left, *b = right;
  return (a->begin > b->begin) - (a->begin < b->begin);
}

static void sort(struct table *table) {
  if (table->count)
    qsort(table->items, table->count, table->item_bytes, by_address);
}

static const void *find(const struct table *table, word address) {
  size_t low = 0, high = table->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (((struct range *)item(table, middle))->begin <= address)
      low = middle + 1;
    else
      high = middle;
  }
  const struct range *found = low ? item(table, low - 1) : NULL;
  return found && contains(*found, address) ? found : NULL;
}

enum { LINE_BYTES = 4096 };

/* Leaves the mapping's line of /proc/self/maps in `line`. */
static struct range find_mapping(word address, char line[LINE_BYTES]) {
  FILE *maps = fopen("/proc/self/maps", "r");
  while (maps && fgets(line, LINE_BYTES, maps)) {
    char *dash;
    struct range range = {.begin = strtoul(line, &dash, 16)};
    range.end = strtoul(dash + 1, NULL, 16);
    if (contains(range, address)) {
      fclose(maps);
      line[strcspn(line, "\n")] = 0;
      return range;
    }
  }
  oracle_die("oracle: %p is not in /proc/self/maps", (void *)address);
}

struct range oracle_stack_at(word sp) {
  static _Thread_local struct range stack;
  char line[LINE_BYTES];
  if (!contains(stack, sp))
    stack = find_mapping(sp, line);
  return stack;
}

static void read_symbols(const char *file, const ElfW(Shdr) * symbols,
                         const ElfW(Shdr) * strings, word bias) {
  const ElfW(Sym) *symbol = (const void *)(file + symbols->sh_offset);
  for (size_t n = symbols->sh_size / sizeof *symbol; n--; symbol++) {
    if (ELF32_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_shndx)
      continue;
    word begin = code_address(bias + symbol->st_value);
    word size = symbol->st_size ? symbol->st_size : 1;
    append(&functions,
           &(struct function){{begin, begin + size},
                              bias + symbol->st_value,
                              file + strings->sh_offset + symbol->st_name});
  }
}

static void read_code_table(const ElfW(Shdr) * section, word bias) {
  const struct fpchain_code *entry = (const void *)(bias + section->sh_addr);
  for (size_t n = section->sh_size / sizeof *entry; n--; entry++) {
    word begin = (word)&entry->start + entry->start;
    if (entry->size)
      append(&codes, &(struct code){{begin, begin + entry->size}, entry});
  }
}

static void read_file(const char *path, word bias) {
  int fd = open(path, O_RDONLY);
  if (fd < 0)
    return;
  const char *file =
      mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
  close(fd);
  if (file == MAP_FAILED)
    oracle_die("oracle: cannot map %s", path);
  const ElfW(Ehdr) *header = (const void *)file;
  const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
  const ElfW(Shdr) *symbols = NULL;
  for (unsigned i = 0; i < header->e_shnum; i++) {
    const ElfW(Shdr) *section = &sections[i];
    const char *names = file + sections[header->e_shstrndx].sh_offset;
    if (section->sh_type == SHT_SYMTAB ||
        (section->sh_type == SHT_DYNSYM && !symbols))
      symbols = section;
    if (strcmp(names + section->sh_name, FPCHAIN_CODE_SECTION) == 0)
      read_code_table(section, bias);
  }
  if (symbols)
    read_symbols(file, symbols, &sections[symbols->sh_link], bias);
}

static int read_module(struct dl_phdr_info *info, size_t size, void *changed) {
  (void)size;
  struct module module = {.range = {UINTPTR_MAX, 0},
                          .bias = info->dlpi_addr,
                          .is_executable = !modules.count};
  for (unsigned i = 0; i < info->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
    word begin = module.bias + segment->p_vaddr;
    if (segment->p_type == PT_GNU_EH_FRAME)
      module.eh_frame_hdr = (const uint8_t *)begin;
    if (segment->p_type != PT_LOAD)
      continue;
    if (begin < module.range.begin)
      module.range.begin = begin;
    module.range.end = begin + segment->p_memsz;
  }
  if (oracle_module_at(module.range.begin))
    return 0;
  /* /proc/self/exe is the loader when a program is run through it. */
  char line[LINE_BYTES];
  find_mapping(module.range.begin, line);
  const char *path = strchr(line, '/');
  module.name = path ? strdup(strrchr(path, '/') + 1) : "[vdso]";
  if (path)
    read_file(path, module.bias);
  append(&modules, &module);
  sort(&modules);
  *(bool *)changed = true;
  return 0;
}

void oracle_load_program(void) {
  bool changed = false;
  dl_iterate_phdr(read_module, &changed);
  if (changed) {
    sort(&functions);
    sort(&codes);
  }
}

const struct module *oracle_module_at(word pc) { return find(&modules, pc); }

const struct function *oracle_function_at(word pc) {
  return find(&functions, pc);
}

const struct function *oracle_function_named(const char *name) {
  for (size_t i = 0; i < functions.count; i++) {
    const struct function *function = item(&functions, i);
    if (strcmp(function->name, name) == 0)
      return function;
  }
  return NULL;
}

const struct fpchain_code *oracle_code_at(word pc) {
  const struct code *code = find(&codes, pc);
  return code ? code->entry : NULL;
}

const char *oracle_name_at(word pc) {
  const struct function *function = oracle_function_at(pc);
  const struct module *module = oracle_module_at(pc);
  return function ? function->name : module ? module->name : "?";
}

struct fpchain_layout_info oracle_layout_at(word pc) {
  const char *name = getenv("CHAIN_LAYOUT");
  for (unsigned layout = 1; name; layout++) {
    struct fpchain_layout_info info = fpchain_describe_layout(layout);
    if (!info.name)
      oracle_die("oracle: unknown CHAIN_LAYOUT '%s'", name);
    if (strcmp(info.name, name) == 0)
      return info;
  }
  const struct fpchain_code *code = oracle_code_at(pc);
  if (!code && codes.count)
    code = ((struct code *)item(&codes, 0))->entry;
  return fpchain_describe_layout(code ? code->layout : DEFAULT_LAYOUT);
}

bool oracle_is_own_code(word pc) {
  extern const char __start_oracle_text[], __stop_oracle_text[];
  return pc >= (word)__start_oracle_text && pc < (word)__stop_oracle_text;
}
