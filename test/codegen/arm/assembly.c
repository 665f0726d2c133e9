// Naked functions and file-scope assembly are read for what they do to the chain.
//
// RUN: fpchain-cc %{arm} -O2 -c %s -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=warning:

// CHECK: warning: {{.*}} 'careless' in the file-scope assembly {{.*}} makes a call without a frame record in r11
__asm__("careless: push {r4, lr}; blne callee; pop {r4, pc}\n"
        "careful: mov ip, sp; push {fp, ip, lr}; sub fp, ip, #0\n"
        "  bl callee; pop {fp, ip, pc}\n"
        "branches: cmp fp, r0; str r11, [r0]; bls careful; ble careful");

// CHECK: warning: fpchain: assembly in 'loads_all' overwrites r11
__attribute__((naked)) void loads_all(void) { __asm__("ldm r0, {r4-r12, pc}"); }

// CHECK: warning: fpchain: assembly in 'multiplies' overwrites r11
__attribute__((naked)) void multiplies(void) {
  __asm__("umull r0, v8, r1, r2; bx lr");
}

__attribute__((naked)) void saves_all(void) {
  __asm__("push {r4-r12, lr}; add r11, sp, #40; blx r0; pop {r4-r12, pc}");
}
