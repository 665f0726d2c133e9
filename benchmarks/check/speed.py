#!/usr/bin/python3
"""Compares the time and memory of fpchain check with llvm-objdump -d, on one large library."""
import argparse
import os
import subprocess
import sys
import time
from typing import NamedTuple

from programs import LLVM

MEMORY_LIMIT_MB = 2048


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: int


def measure(command: list[str]) -> Cost:
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{command[0]} failed")
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss // 1024)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="fpchain's build folder")
    parser.add_argument("library", nargs="?", default=f"/usr/lib/llvm-{LLVM}/lib/libLLVM.so")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    commands = {"fpchain check": [f"{options.build}/bin/fpchain", "check", options.library],
                "llvm-objdump -d": [f"llvm-objdump-{LLVM}", "-d", options.library]}
    rounds = [[measure(command) for command in commands.values()] for _ in range(options.rounds)]
    ours, theirs = (min(costs) for costs in zip(*rounds))
    for name, cost in zip(commands, (ours, theirs)):
        print(f"{name:16} {cost.cpu:5.1f} s CPU {cost.wall:5.1f} s elapsed {cost.megabytes:5} MB")
    print(f"ratio: {ours.cpu / theirs.cpu:.2f} of the CPU time, "
          f"{ours.wall / theirs.wall:.2f} of the elapsed time")
    return 0 if ours.cpu <= theirs.cpu and ours.megabytes <= MEMORY_LIMIT_MB else 1


if __name__ == "__main__":
    sys.exit(main())
