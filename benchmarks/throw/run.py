#!/usr/bin/python3
"""Times a C++ throw with each unwinder, and counts perf's samples that have the catcher."""
import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# How many throws take a few hundredths of a second.
COUNTS = {"system": 4000, "fpchain": 100000}
CASES = {
    "`int`": ["catch_int"],
    "`runtime_error`, caught by its base": ["catch_runtime_error"],
    "`throw;`": ["catch_rethrow"],
    "A destructor in each frame": ["catch_destructors"],
    "In a library from `dlopen`": ["catch_int", "./cases.so"],
    "The same with destructors": ["catch_destructors", "./cases.so"],
    "10,000 call sites": ["catch_sites"],
}


def build(compiler: Path, work: Path) -> None:
    def run(*arguments: object) -> None:
        subprocess.run([compiler, "-O2", *map(str, arguments)], cwd=work, check=True)

    for name in ("main", "cases", "sites"):
        if not (work / f"{name}.o").exists():
            run("-c", HERE / f"{name}.cpp")
    run("-shared", "-fPIC", HERE / "cases.cpp", "-o", "cases.so")
    for unwinder in COUNTS:
        run(f"--unwinder={unwinder}", "main.o", "cases.o", "sites.o",
            "-Wl,--export-dynamic-symbol=catch_*", "-o", unwinder)


def medians(work: Path, rounds: int, case: list[str], first: bool, column: int = 0) -> list[float]:
    """One for each unwinder, from processes that take turns."""
    times: dict[str, list[float]] = {unwinder: [] for unwinder in COUNTS}
    for _ in range(rounds):
        for unwinder, count in COUNTS.items():
            amounts = ["0", "1"] if first else ["4096", str(count)]
            output = subprocess.check_output([work / unwinder, case[0], *amounts, *case[1:]],
                                             cwd=work)
            times[unwinder].append(float(output.split()[column]))
    return [statistics.median(values) for values in times.values()]


def print_times(work: Path, rounds: int) -> None:
    def row(name: str, times: list[float]) -> None:
        print(f"| {name} | {times[0]:,.0f} | {times[1]:,.0f} | {times[0] / times[1]:.2f} |",
              flush=True)

    print("| Nanoseconds | System | fpchain | Times as fast |\n|---|--:|--:|--:|")
    for name, case in CASES.items():
        row(name, medians(work, rounds, case, False))
    row("A process's first throw", medians(work, 9 * rounds, ["catch_int"], True))
    row("Its start, up to `main`", medians(work, 9 * rounds, ["catch_int"], True, 1))


def catcher_share(work: Path, unwinder: str, function: str) -> str:
    subprocess.run(["perf", "record", "-q", "-N", "-g", "-e", "cpu-clock:u", "-F", "5000", "--",
                    work / unwinder, function, "0", str(COUNTS[unwinder] * 100)],
                   cwd=work, check=True, stdout=subprocess.DEVNULL)
    stacks = subprocess.check_output(["perf", "script", "-F", "ip,sym", "--no-inline"],
                                     cwd=work, text=True).strip().split("\n\n")
    return f"{sum(function in stack.split() for stack in stacks) / len(stacks):.1%}"


def print_shares(work: Path) -> None:
    print("\n| Samples with the catcher | System | fpchain |\n|---|--:|--:|")
    for name, (function,) in list(CASES.items())[:4]:
        shares = " | ".join(catcher_share(work, unwinder, function) for unwinder in COUNTS)
        print(f"| {name} | {shares} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent.parent / "build",
                        help="the build tree")
    parser.add_argument("--work", type=Path, help="keep the objects here, and use them again")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.work or Path(scratch)).resolve()
        work.mkdir(exist_ok=True)
        build(options.build.resolve() / "bin/fpchain-c++", work)
        print_times(work, options.rounds)
        print_shares(work)


if __name__ == "__main__":
    main()
