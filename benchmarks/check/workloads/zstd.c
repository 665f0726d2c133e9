// A short round trip through zstd.
#include <string.h>
#include <zstd.h>

int main(void) {
  static char text[1500], packed[2000], unpacked[sizeof text];
  for (size_t i = 0; i < sizeof text; ++i)
    text[i] = (char)('a' + i * i / 7 % 13);
  size_t size = ZSTD_compress(packed, sizeof packed, text, sizeof text, 3);
  return ZSTD_decompress(unpacked, sizeof unpacked, packed, size) !=
             sizeof text ||
         memcmp(text, unpacked, sizeof text) != 0;
}
