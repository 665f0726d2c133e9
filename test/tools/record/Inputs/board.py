"""Judges what scripts/check-board has recorded."""
import os
import sys
from pathlib import Path

from recording import whole_share
from stacks import judge
from waiting import compare

work = Path(sys.argv[1])
sysroot = f"--sysroot={work}/sysroot"
for folder, depth in [("copy", 10), ("stop", 1000)]:
    os.chdir(work / "out" / folder)
    assert whole_share(Path("log").read_text()) >= 99
    whole, cut = judge(depth, sysroot)
    assert whole > 100 and cut <= 0.01 * whole, (whole, cut)
os.chdir(work / "out/waits")
compare(Path("printed").read_text().splitlines()[1], sysroot)
