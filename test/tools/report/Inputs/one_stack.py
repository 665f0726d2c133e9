"""usage: one_stack.py FILE [PATH]

Writes perf.data with a sample in leaf < middle < main of FILE, mapped by whole pages as the
kernel does it, under the name PATH. Prints the place of its build id in a .build-id tree."""
import sys
from os.path import abspath

from perfdata import Elf, Recording

p = Elf(sys.argv[1])
lead = p.address % 4096
with Recording("perf.data") as r:
    r.comm("t")
    r.mmap(abspath(sys.argv[-1]), p.base + p.address - lead, (lead + p.size + 4095) // 4096 * 4096,
           p.offset - lead, p.build_id)
    r.sample(p.pc("leaf"), p.end("middle"), p.end("main"))
print(p.build_id[:1].hex() + "/" + p.build_id[1:].hex())
