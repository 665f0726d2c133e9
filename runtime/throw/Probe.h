// SystemTap's static probes, under the names that libstdc++ and libgcc give
// theirs. gdb sets `catch throw` on those and on no function, and learns from
// libgcc's where `next` and `finish` must stop when a call throws.
#ifndef FPCHAIN_THROW_PROBE_H
#define FPCHAIN_THROW_PROBE_H

// A note of type 3 holds the probe's address, that of a section by which
// readers tell the load bias, a semaphore's, and three strings.
#define FPCHAIN_PROBE(PROVIDER, NAME, FIRST, SECOND)                           \
  asm volatile("1: nop\n"                                                      \
               ".pushsection .note.stapsdt, \"\", %%note\n"                    \
               ".balign 4\n"                                                   \
               ".long 8, 3f - 2f, 3\n"                                         \
               ".asciz \"stapsdt\"\n"                                          \
               "2: .quad 1b, _.stapsdt.base, 0\n"                              \
               ".asciz \"" PROVIDER "\", \"" NAME "\", \"8@%0 8@%1\"\n"        \
               "3: .balign 4\n"                                                \
               ".popsection\n"                                                 \
               ".ifndef _.stapsdt.base\n"                                      \
               ".pushsection .stapsdt.base, \"aGR\", %%progbits, "             \
               ".stapsdt.base, comdat\n"                                       \
               ".weak _.stapsdt.base\n"                                        \
               ".hidden _.stapsdt.base\n"                                      \
               "_.stapsdt.base: .byte 0\n"                                     \
               ".popsection\n"                                                 \
               ".endif"                                                        \
               :                                                               \
               : "r"(FIRST), "r"(SECOND)                                       \
               : "memory")

#endif
