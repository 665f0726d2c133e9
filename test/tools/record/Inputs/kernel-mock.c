/* Preloaded into the recorder, it makes the kernel seem as MOCK says. */
#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static int mocks(const char *what) {
  const char *wanted = getenv("MOCK");
  return wanted && !strcmp(wanted, what);
}

int libbpf_probe_bpf_helper(enum bpf_prog_type type, enum bpf_func_id helper,
                            const void *options) {
  if (mocks("no-loop") && helper == BPF_FUNC_loop)
    return 0;
  return REAL(libbpf_probe_bpf_helper)(type, helper, options);
}

int bpf_object__load(struct bpf_object *object) {
  if (mocks("small-map"))
    bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "Pages"), 40);
  return REAL(bpf_object__load)(object);
}
