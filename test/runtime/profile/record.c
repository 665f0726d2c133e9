// fpchain record profiles a program that was built without -p, or says why not.
//
// RUN: %{fresh}
// RUN: gcc -O2 -I%S/Inputs %s -o program
// RUN: echo input | fpchain record -- ./program 5 > output 2> log || test $? = 5
// RUN: FileCheck %s --check-prefix=DEFAULT < log && grep -qx input output
// DEFAULT: fpchain: wrote {{[0-9]+}} samples to fpchain-{{[0-9]+}}.data
// RUN: %{expect} fpchain-*.data 'near(ms("spin main"), 60)' 'whole() > .95'
//
// A script's children have files of their own.
// RUN: printf '#!/bin/bash\ncd /; %t/program 0; %t/program 0; exit 0\n' > script && chmod +x script
// RUN: fpchain record -o 'my out' ./script < /dev/null 2>&1 | FileCheck %s --check-prefix=SCRIPT
// SCRIPT: samples to my out{{$}}
// SCRIPT-COUNT-2: wrote {{[1-9][0-9]+}} samples to my out.{{[0-9]+}}
//
// It ends as the program does, and passes signals on.
// RUN: %{python} -c 'import subprocess; \
// RUN:   run = subprocess.Popen(["fpchain", "record", "sh", "-c", "echo; exec sleep 60"], stdout=-1); \
// RUN:   run.stdout.readline(); run.terminate(); assert run.wait(30) == -15 and not run.stdout.read()' 2> log
// RUN: grep 'fpchain: wrote' log
//
// RUN: fpchain record -o none/out -- ./program 0 < /dev/null 2>&1 | FileCheck %s --check-prefix=UNWRITABLE
// UNWRITABLE: warning: cannot write {{.*}}none/out: No such file or directory
// UNWRITABLE: warning: ./program left no profile in none/out
//
// RUN: gcc -O2 -I%S/Inputs %s -static -o static
// RUN: not fpchain record --engine=signal ./static 0 2>&1 | FileCheck %s --check-prefix=STATIC
// STATIC: error: cannot profile ./static: it is linked statically; link it with fpchain-cc -p
// RUN: printf '#!%t/static\n' > script
// RUN: not fpchain record --engine=signal ./script 2>&1 | grep 'its interpreter is .*static, and it is linked statically'
// RUN: %{profiled} %s -static -o static
// RUN: fpchain record -o out -- ./static 0 < /dev/null && %{expect} out 'near(ms("spin main"), 60)'
//
// The loader would split this prefix.
// RUN: mkdir -p a:b/{bin,lib} && cp %{build}/bin/fpchain a:b/bin && cp -a %{build}/lib/libfpchain*.so* a:b/lib
// RUN: not ./a:b/bin/fpchain record --engine=signal ./program 0 2>&1 | grep "because of the ':' in that path"
//
// RUN: head -c 100 program > cut && chmod +x cut
// RUN: not fpchain record --engine=signal ./cut 2>&1 | grep 'cannot profile ./cut: '
// RUN: fpchain record -- no-such-program 2> log || test $? = 127
// RUN: grep 'no-such-program: command not found' log
// RUN: not fpchain record 2>&1 | grep 'no command to run'
// RUN: not fpchain record -o 2>&1 | grep -e '-o needs a value'
// RUN: not fpchain record -x true 2>&1 | grep "unknown option '-x'"
#include "work.h"

BUSY(spin)

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  for (int c; (c = getchar()) != EOF;)
    putchar(c);
  spin(60);
  return (int)strtol(argv[1], 0, 10);
}
