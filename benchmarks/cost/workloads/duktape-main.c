/* usage: duktape SCRIPT ROUNDS
 * Prints what the script's main(ROUNDS) returns. */
#include <duktape.h>
#include <stdio.h>

int main(int argc, char **argv) {
  static char script[1 << 16];
  FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
  if (!file)
    return 2;
  size_t size = fread(script, 1, sizeof script, file);
  fclose(file);

  duk_context *context = duk_create_heap_default();
  duk_eval_lstring_noresult(context, script, size);
  duk_get_global_string(context, "main");
  duk_push_string(context, argv[2]);
  duk_call(context, 1);
  puts(duk_to_string(context, -1));
  duk_destroy_heap(context);
  return 0;
}
