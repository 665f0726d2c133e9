// Without fpchain: one function of each verdict.
void *context[5];

__attribute__((noinline)) void leaf(void) { __asm__ volatile(""); }

__attribute__((noinline)) void borrower(void) {
  __asm__ volatile("mov $64, %%ebp" ::: "rbp");
}

__attribute__((naked)) void caller(void) { __asm__("call leaf; ret"); }

__attribute__((naked)) void jumper(void) {
  __asm__("mov (%rdi), %rbp; mov 8(%rdi), %rsp; ret");
}

int main(void) {
  leaf();
  return 0;
}
