/* Builds with another FRAME_BYTES have their code at the same addresses, and
 * different unwind rules.
 */
#ifndef FRAME_BYTES
#define FRAME_BYTES 200
#endif

void call_back(void (*function)(void *), void **return_address) {
  volatile char frame[FRAME_BYTES];
  frame[0] = 1;
  *return_address = __builtin_return_address(0);
  function((void *)frame);
  frame[1] = frame[0];
}
