// RUN: fpchain-cc -O2 -S %s -o - -fomit-frame-pointer -momit-leaf-frame-pointer | FileCheck %s --check-prefix=RECORD
// RUN: fpchain-cc -O2 -S %s -o - --frames=calls | FileCheck %s --check-prefix=NONE
// RUN: fpchain-cc -O2 -S %s -o - --frames=calls --frames=all | FileCheck %s --check-prefix=RECORD
// RUN: env FPCHAIN_FLAGS='--frames=calls "-DTEXT=a b"' fpchain-cc -O2 -S %s -o - --frames=all | FileCheck %s --check-prefix=NONE
// RECORD-LABEL: leaf:
// RECORD: movq %rsp, %rbp
// NONE-LABEL: leaf:
// NONE-NOT: %rbp
// NONE: retq
int leaf(int n) { return n + 1; }

// The plugin is loaded once, also in a build that names it.
// RUN: fpchain-cc $(fpchain config --cflags) -### -c %s 2>&1 | grep -o pass-plugin= | count 1

// RUN: fpchain-cc -DCLOBBER -c %s -o %t.o 2>&1 | grep 'warning:.*rbp'
// RUN: fpchain-cc -DCLOBBER -c %s -o %t.o --asm-clobber=ignore 2>&1 | not grep fpchain:
// RUN: not fpchain-cc -DCLOBBER -c %s -o %t.o --asm-clobber=error 2>&1 | grep 'error:.*rbp'
#ifdef CLOBBER
void clobber(void) { __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp"); }
#endif
