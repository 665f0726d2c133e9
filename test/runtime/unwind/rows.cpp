// The rows of each target's C library are those that LLVM's reader finds.
// RUN: %{tool}
// RUN: try() { %t $1 > %t.rows && llvm-dwarfdump --eh-frame $1 \
// RUN:   | %{python} %S/Inputs/same_rows.py %t.rows; }
// RUN: try $(clang %{x64} -print-file-name=libc.so.6)
// RUN: try $(clang %{i386} -print-file-name=libgcc_s.so.1)
// RUN: try $(clang %{a64} -print-file-name=libc.so.6)
#include "Loaded.h"

#include <stdio.h>

int main(int, char **Arguments) {
  Module Mod = loadModule(Arguments[1], 0);
  const Machine &M = *machineFor(Mod.Image);
  Rows All(M, Mod);
  for (Row R(M); All.next(R);) {
    bool IsPlain = R.Rules.Cfa.How == Location::RegisterPlus;
    printf("%zu %zu %d", R.Code.Begin, R.Code.End,
           IsPlain ? R.Rules.Cfa.Offset : 0);
    for (unsigned I = 0; I < M.Columns; ++I)
      if (R.Rules.Columns[I].How == Location::AtCfaPlus)
        printf(" %d", R.Rules.Columns[I].Offset);
    printf("\n");
  }
  return All.damaged();
}
