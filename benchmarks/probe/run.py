#!/usr/bin/python3
"""Counts the hits of each kind of probe, and of a gdb breakpoint whose condition is false.

Threads call one function in a tight loop. The uprobe needs root.
"""
import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
GDB = ["gdb", "-nx", "-batch", "-ex", "set non-stop on", "-ex", "set print thread-events off",
       "-ex", "break *probed if never", "-ex", "run", "--args"]


def measure(tool: list[str], threads: int, seconds: int) -> list[int]:
    """The total, the fewest, the most and the lost."""
    done = subprocess.run([*tool, "./loop", str(threads), str(seconds)], capture_output=True,
                          text=True, stdin=subprocess.DEVNULL)
    calls = re.search(r"^calls (\d+) (\d+) (\d+)", done.stdout, re.MULTILINE)
    if not calls:
        raise SystemExit(done.stderr)
    lost = re.findall(r"(\d+) hits lost", done.stderr) or ["0"]
    return [int(number) for number in [*calls.groups(), *lost]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default="build", help="a build tree or an install")
    parser.add_argument("--seconds", type=int, default=3)
    parser.add_argument("--probe", action="append", choices=["ptrace", "breakpoint", "uprobe"])
    options = parser.parse_args()
    os.environ["PATH"] = f"{options.build.resolve() / 'bin'}:{os.environ['PATH']}"
    tools = {"gdb": GDB} | {
        kind: ["fpchain", "record", "-o", "out.data", "--at=probed", f"--probe={kind}", "--"]
        for kind in options.probe or ["ptrace", "breakpoint", "uprobe"]}
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        subprocess.run(["fpchain-cc", "-O2", "-g", "-pthread", HERE / "loop.c", "-o", "loop"],
                       check=True)
        print("| Threads | Probe | Hits | Times gdb's | Fewest | Most | Lost |\n"
              "|--:|---|--:|--:|--:|--:|--:|")
        for threads in (10, 20, 50):
            rows = {name: measure(tool, threads, options.seconds) for name, tool in tools.items()}
            for name, (total, fewest, most, lost) in rows.items():
                print(f"| {threads} | {name} | {total:,} | {total / rows['gdb'][0]:.0f} | "
                      f"{fewest:,} | {most:,} | {lost:,} |", flush=True)


if __name__ == "__main__":
    main()
