#!/usr/bin/python3
"""Measures the bpf engine: verified instructions, the time for a frame, and rows. Needs root."""
import argparse
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
MIXED = HERE.parent.parent / "test/tools/record/Inputs/mixed.py"
DUKTAPE = "/usr/share/duktape/duktape.c"


def record(*arguments: str) -> str:
    return subprocess.run(["fpchain", "record", "--engine=bpf", "--stats", "-o", "out.data",
                           *arguments], check=True, capture_output=True, text=True).stderr


def measure_verifier() -> None:
    print("| Program | Verified instructions | Of the limit |\n|---|--:|--:|")
    for name, used, limit in re.findall(r"the (\w+) program verified in (\d+) of (\d+)",
                                        record("--off-cpu", "true")):
        print(f"| {name} | {int(used):,} | {int(used) / int(limit):.1%} |")


def measure_frames(pythons: list[str], rounds: int) -> None:
    subprocess.run(["fpchain-cc", "-O2", HERE / "deep.c", "-o", "chain"], check=True)
    subprocess.run(["gcc", "-O2", "-fomit-frame-pointer", HERE / "deep.c", "-o", "tables"],
                   check=True)
    commands = {"chain": ["./chain"], "tables": ["./tables"]}
    for python in pythons:
        version = subprocess.check_output([python, "--version"], text=True).strip()
        commands[f"{version} and C"] = [python, str(MIXED), "400", "1"]
    print("| Stack | Frames | ns a frame |\n|---|--:|--:|")
    for name, command in commands.items():
        runs = [re.findall(r"(\d+) ns a frame.*; (\d+) frames", record("-F200", *command))[0]
                for _ in range(rounds)]
        time, frames = (statistics.median(map(int, column)) for column in zip(*runs))
        print(f"| {name} | {frames:,.0f} | {time:.0f} |", flush=True)


def measure_rows() -> None:
    Path("main.c").write_text("int main(void) {}")
    print("| Duktape at -O2 | Rows | Without the code table |\n|---|--:|--:|")
    for name in ("--frames=off", "--frames=all", "--frames=calls"):
        subprocess.run(["fpchain-cc", name, "-O2", "main.c", DUKTAPE, "-lm", "-o", "duktape"],
                       check=True)
        rows, without = re.findall(r"(\d+) rows, or (\d+) .*duktape", record("./duktape"))[0]
        print(f"| {name} | {int(rows):,} | {int(without):,} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default="build", help="a build tree or an install")
    parser.add_argument("--python", action="append", help="another Python to measure")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=["verifier", "frames", "rows"])
    options = parser.parse_args()
    pythons = ["/usr/bin/python3", *(os.path.abspath(path) for path in options.python or [])]
    os.environ["PATH"] = f"{options.build.resolve()}/bin:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        if options.only in (None, "verifier"):
            measure_verifier()
            print()
        if options.only in (None, "frames"):
            measure_frames(pythons, options.rounds)
            print()
        if options.only in (None, "rows"):
            measure_rows()


if __name__ == "__main__":
    main()
