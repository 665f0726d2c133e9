// Even in a leaf, a write to the frame register gets an error and no abort.
// DEFINE: %{refuses} = not fpchain-cc %{x64} -O2 -S %s -o /dev/null
// RUN: %{refuses} 2>&1 | FileCheck %s
// RUN: %{refuses} --frames=calls 2>&1 | FileCheck %s
// RUN: %{refuses} --frames=reserve 2>&1 | FileCheck %s
// CHECK: 'set_frame' breaks the frame chain: the frame register is overwritten

register long frame __asm__("rbp");

void set_frame(long value) { frame = value; }
