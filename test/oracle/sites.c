#include "sites.h"

enum { MAX_SITES = 1 << 18, BUCKETS = 2 * MAX_SITES };

static struct site sites[MAX_SITES];
static unsigned site_count;
static unsigned buckets[BUCKETS]; /* an index into sites plus one, or zero */

struct site *oracle_site(word pc, const char *walker, enum code_kind kind) {
  unsigned bucket = (uint32_t)(pc * 2654435761U + (word)walker * 64) % BUCKETS;
  for (; buckets[bucket]; bucket = (bucket + 1) % BUCKETS) {
    struct site *site = &sites[buckets[bucket] - 1];
    if (site->pc == pc && site->walker == walker && site->kind == kind)
      return site;
  }
  if (site_count == MAX_SITES)
    oracle_die("oracle: more than %d distinct instructions", MAX_SITES);
  sites[site_count] = (struct site){.pc = pc, .walker = walker, .kind = kind};
  buckets[bucket] = ++site_count;
  return &sites[site_count - 1];
}

static void write_stack(FILE *out, const char *key, const word *pcs) {
  fprintf(out, ",\"%s\":\"", key);
  for (int i = 0; i < EXAMPLE_DEPTH && pcs[i]; i++)
    fprintf(out, "%s%s", i ? " " : "", oracle_name_at(pcs[i] - (i > 0)));
  fputc('"', out);
}

void oracle_write_sites(FILE *out) {
  static const char *const kinds[] = {"compiled", "callback", "other"};
  for (const struct site *site = sites; site < sites + site_count; site++) {
    const struct module *module = oracle_module_at(site->pc);
    const struct function *function = oracle_function_at(site->pc);
    word address = site->pc - (module ? module->bias : 0);
    word offset = function ? site->pc - function->range.begin : address;
    fprintf(out,
            "{\"walker\":\"%s\",\"code\":\"%s\",\"file\":\"%s\","
            "\"address\":%zu,\"function\":\"%s\",\"offset\":%zu,\"exact\":%u,"
            "\"lost\":%u,\"broken\":%u,\"inherited\":%u,\"unlinked\":%u",
            site->walker, kinds[site->kind], module ? module->name : "?",
            (size_t)address, oracle_name_at(site->pc), (size_t)offset,
            site->verdicts[EXACT], site->verdicts[CALLER_LOST],
            site->verdicts[BROKEN], site->inherited, site->unlinked);
    if (site->worst != EXACT) {
      write_stack(out, "want", site->want);
      write_stack(out, "got", site->got);
    }
    fputs("}\n", out);
  }
}
