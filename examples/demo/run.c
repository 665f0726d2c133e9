/* Runs a JavaScript file in Duktape and prints its value, for scripts/demo. */
#include <duktape.h>
#include <stdio.h>

static void push_file(duk_context *context, FILE *file) {
  char chunk[4096];
  duk_push_string(context, "");
  while (!feof(file) && !ferror(file)) {
    duk_push_lstring(context, chunk, fread(chunk, 1, sizeof chunk, file));
    duk_concat(context, 2);
  }
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: duktape FILE.js\n", stderr);
    return 2;
  }
  FILE *file = fopen(argv[1], "r");
  if (!file) {
    perror(argv[1]);
    return 2;
  }
  duk_context *context = duk_create_heap_default();
  push_file(context, file);
  fclose(file);
  int failed = duk_peval(context) != 0;
  puts(duk_safe_to_string(context, -1));
  duk_destroy_heap(context);
  return failed;
}
