/* usage: yaml ROUNDS
 * Loads a document, dumps it, and loads the dump. */
#include <stdio.h>
#include <stdlib.h>
#include <yaml.h>

enum { TEXT_BYTES = 1 << 18 };

static size_t write_orders(char *text) {
  size_t size = 0;
  for (int i = 0; i < 300; i++)
    size += snprintf(text + size, TEXT_BYTES - size,
                     "- id: %d\n"
                     "  customer: &c%d \"customer \\\"%d\\\"\"\n"
                     "  payer: *c%d # not always the customer\n"
                     "  items: [%d, {note: ~, 'unit price': %d.5}]\n"
                     "  address: |\n    %d High Street\n    Springfield\n",
                     i, i, i * 7, i / 2, i + 1, i * 3, i);
  return size;
}

/* Returns the size of the dump. */
static size_t convert(const unsigned char *from, size_t size,
                      unsigned char *to) {
  yaml_parser_t parser;
  yaml_emitter_t emitter;
  yaml_document_t document;
  size_t written = 0;
  if (!yaml_parser_initialize(&parser) || !yaml_emitter_initialize(&emitter))
    exit(1);
  yaml_parser_set_input_string(&parser, from, size);
  yaml_emitter_set_output_string(&emitter, to, TEXT_BYTES, &written);
  if (!yaml_parser_load(&parser, &document) ||
      !yaml_emitter_dump(&emitter, &document) || !yaml_emitter_close(&emitter))
    exit(1);
  yaml_emitter_delete(&emitter);
  yaml_parser_delete(&parser);
  return written;
}

int main(int argc, char **argv) {
  static unsigned char texts[3][TEXT_BYTES];
  if (argc != 2)
    return 2;
  size_t size = write_orders((char *)texts[0]), total = 0;
  for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--)
    total += convert(texts[1], convert(texts[0], size, texts[1]), texts[2]);
  printf("%zu\n", total);
  return 0;
}
