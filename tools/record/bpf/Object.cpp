// kernel/Walker.c, compiled.
asm(".pushsection .rodata\n"
    ".balign 8\n"
    ".globl fpchain_walker_begin, fpchain_walker_end\n"
    "fpchain_walker_begin: .incbin \"" FPCHAIN_WALKER_OBJECT "\"\n"
    "fpchain_walker_end:\n"
    ".popsection");
