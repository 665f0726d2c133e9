void compiled(void (*callee)(void)) {
  callee();
  callee();
  __asm__ volatile("");
}
