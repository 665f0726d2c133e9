"""Judges what scripts/check-board has recorded."""
import os
import sys
from pathlib import Path

from recording import count, folded, whole_share
from stacks import judge

work = Path(sys.argv[1])
sysroot = f"--sysroot={work}/sysroot"
for folder, depth in [("copy", 10), ("stop", 1000)]:
    os.chdir(work / "out" / folder)
    assert whole_share(Path("log").read_text()) >= 99
    whole, cut = judge(depth, sysroot)
    assert whole > 100 and cut <= 0.01 * whole, (whole, cut)
os.chdir(work / "out/waits")
# On one emulated processor the recorder comes too late for many short waits.
assert count(folded(sysroot), r";.*;forever;.*read.*\[off-cpu\]$") > 100
