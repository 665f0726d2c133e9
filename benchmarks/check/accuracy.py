#!/usr/bin/python3
"""Measures how right fpchain check is about Lua, SQLite and zstd.

For each build it counts false alarms and undecided functions, compares the verdicts with those
on a stripped copy and with the single-step oracle, and tries seeded mutations. Building all of
them takes about 15 CPU-minutes, once: WORK keeps the objects.
"""
import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from programs import LLVM, ROOT, Program, all_programs

SCRIPTS = ROOT / "test/tools/check/Inputs"


def judge(path: Path) -> list[dict[str, Any]]:
    run = subprocess.run(["fpchain", "check", "--json", path], stdout=subprocess.PIPE)
    if run.returncode not in (0, 1):
        sys.exit(f"fpchain check ended with status {run.returncode}")
    return list(json.loads(run.stdout)["files"][0]["functions"])


def script(path: Path, *arguments: object) -> tuple[bool, str]:
    run = subprocess.run([sys.executable, "-B", path, *map(str, arguments)],
                         stdout=subprocess.PIPE, text=True)
    return run.returncode == 0, run.stdout.strip()


def count_verdicts(program: Program, binary: Path) -> bool:
    listing = subprocess.check_output(["llvm-nm", "--defined-only", "-j", *program.objects()],
                                      text=True)
    own = set(listing.split())
    functions = judge(binary)
    breaks = [f["name"] for f in functions if f["verdict"] == "breaks"]
    alarms = [name for name in breaks if name in own]
    undecided = sum(f["verdict"] == "undecided" for f in functions)
    print(f"{program.label}: {len(functions)} functions, {len(alarms)} false alarms {alarms}, "
          f"{undecided} undecided, breaks in libgcc: {sorted(set(breaks) - own)}")

    stripped = binary.with_suffix(".stripped")
    subprocess.run(["llvm-objcopy", "--strip-all-gnu", binary, stripped], check=True)
    verdicts = {f["address"]: f["verdict"] for f in judge(stripped)}
    changed = {f["name"]: verdicts.get(f["address"]) for f in functions
               if f["name"] in own and verdicts.get(f["address"]) != f["verdict"]}
    print(f"  stripped: {len(changed)} verdicts changed {changed}")
    # Without mapping symbols, data in ARM code may leave a function undecided.
    return (not alarms and set(changed.values()) <= {"undecided"}
            and 100 * (undecided + len(changed)) < len(functions))


def compare_with_oracle(program: Program) -> bool:
    folder = program.build / "test/oracle"
    oracle = folder / f"{program.target.replace('thumb', 'arm')}.o"
    if not oracle.exists():
        sys.exit(f"{oracle} is missing: run any of the tests first")
    binary = program.link("stepped", str(oracle))
    observed = binary.with_suffix(".json")
    ran, _ = script(ROOT / "test/oracle/run.py", f"--stepper={folder / 'qemu_step.so'}",
                    "--whole-program", "--timeout=3000", "--json", observed, "plain",
                    "--", binary, *program.arguments)
    agrees, summary = script(SCRIPTS / "agree.py", binary, observed)
    print(f"  oracle: {summary}")
    return ran and agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="fpchain's build folder")
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", default="", metavar="REGEX", help="such as lua-x64")
    parser.add_argument("--mutations", type=int, default=200, help="for each build of Lua")
    parser.add_argument("--no-oracle", action="store_true")
    options = parser.parse_args()
    build = options.build.resolve()
    os.environ["PATH"] = f"{build}/bin:/usr/lib/llvm-{LLVM}/bin:{os.environ['PATH']}"

    passed = True
    for program in all_programs(build, options.work.resolve()):
        if not re.search(options.only, program.label):
            continue
        binary = program.link("program")
        passed &= count_verdicts(program, binary)
        if not options.no_oracle:
            passed &= compare_with_oracle(program)
        # Elsewhere a function that loses its record may be just transparent, and rightly so.
        promises_records = program.configuration not in ("x64-calls", "x64-reserve", "x64-gcc")
        if program.name == "lua" and promises_records and options.mutations:
            found, summary = script(SCRIPTS / "mutate.py", options.mutations, 1, "lua", binary)
            print(f"  {summary}")
            passed &= found
        sys.stdout.flush()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
