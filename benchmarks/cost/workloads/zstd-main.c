/* usage: zstd FILE ROUNDS
 * Compresses the file's first 256 KiB at three levels and expands it again. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum { INPUT_BYTES = 256 << 10 };

int main(int argc, char **argv) {
  static char input[INPUT_BYTES], output[INPUT_BYTES];
  static char packed[ZSTD_COMPRESSBOUND(INPUT_BYTES)];
  FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
  if (!file)
    return 2;
  size_t size = fread(input, 1, sizeof input, file);
  fclose(file);

  static const int levels[] = {1, 3, 9};
  ZSTD_CCtx *packer = ZSTD_createCCtx();
  ZSTD_DCtx *unpacker = ZSTD_createDCtx();
  size_t total = 0;
  for (long rounds = strtol(argv[2], NULL, 10); rounds > 0; rounds--) {
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
      size_t bytes = ZSTD_compressCCtx(packer, packed, sizeof packed, input,
                                       size, levels[i]);
      if (ZSTD_isError(bytes) ||
          ZSTD_decompressDCtx(unpacker, output, size, packed, bytes) != size ||
          memcmp(input, output, size) != 0)
        return 1;
      total += bytes;
    }
  }
  printf("%zu\n", total);
  return 0;
}
