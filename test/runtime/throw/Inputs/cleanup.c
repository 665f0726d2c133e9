/* A frame with the personality of C. */
#include <stdio.h>

static void say(const char **text) { puts(*text); }

void with_c_cleanup(void (*body)(void)) {
  __attribute__((cleanup(say))) const char *text = "C cleanup";
  body();
}
