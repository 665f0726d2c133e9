#!/usr/bin/python3
"""Measures what the sampler costs, beside an empty handler and other profilers."""
import argparse
import collections
import json
import os
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
HZ = 997
UNITS = "500000"


def median_ratio(times: list[float], base: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(times, base))


def compile_program(tools: Path, source: str, output: str, *flags: str) -> None:
    subprocess.run([tools / "fpchain-c++", "-O2", HERE / source, "-o", output, *flags], check=True)


def worst_share_error(tools: Path, seconds: list[float]) -> float:
    """How far, at most, a thread's share of samples is from its share of CPU time."""
    folded = subprocess.check_output([tools / "fpchain", "report", "out.data", "--format=folded"],
                                     text=True, stderr=subprocess.DEVNULL)
    counts: collections.Counter[str] = collections.Counter()
    for line in folded.splitlines():
        counts[line.split(";")[0]] += int(line.rsplit(" ", 1)[1])
    samples = [counts[f"t{index}"] for index in range(len(seconds))]
    return max(abs(count / sum(samples) / (time / sum(seconds)) - 1)
               for count, time in zip(samples, seconds))


def measure_threads(tools: Path, rounds: int) -> None:
    compile_program(tools, "turns.cpp", "turns", "-p")
    print("| Threads | Empty handler | fpchain | Difference | µs a sample | Worst share error |")
    print("|--:|--:|--:|--:|--:|--:|")
    for threads in (1, 10, 20, 50):
        times = json.loads(subprocess.check_output(["./turns", str(threads), str(rounds)]))
        empty = median_ratio(times["empty"], times["unsampled"])
        sampled = median_ratio(times["sampled"], times["unsampled"])
        extra = median_ratio(times["sampled"], times["empty"]) - 1
        print(f"| {threads} | {empty - 1:+.1%} | {sampled - 1:+.1%} | {extra:+.2%} "
              f"| {(1 - 1 / sampled) * 1e6 / HZ:.0f} "
              f"| {worst_share_error(tools, times['threads']):.1%} |", flush=True)


def cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_profilers(tools: Path, rounds: int) -> None:
    compile_program(tools, "program.cpp", "plain")
    compile_program(tools, "program.cpp", "sampled", "-p")
    compile_program(tools, "program.cpp", "gprof", "-pg")
    compile_program(tools, "program.cpp", "gperftools", "-Wl,--no-as-needed", "-lprofiler")
    perf = ["perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock:u",
            "-F", str(HZ)]
    # The command, what follows the amount of work, and the file that it writes.
    profilers: dict[str, tuple[list[str], list[str], str]] = {
        "none": (["./plain"], [], os.devnull),
        "empty handler": (["./plain"], ["empty"], os.devnull),
        "fpchain -p": (["./sampled"], [], "out.data"),
        "fpchain -p, timers": (["env", "FPCHAIN_CLOCK=timer", "FPCHAIN_OUTPUT=timer.data",
                                "./sampled"], [], "timer.data"),
        "gperftools": (["env", "CPUPROFILE=cpu.prof", f"CPUPROFILE_FREQUENCY={HZ}",
                        "./gperftools"], [], "cpu.prof"),
        "-pg": (["./gprof"], [], "gmon.out"),
        "perf, frame pointers": (perf + ["-g", "-o", "fp.data", "./plain"], [], "fp.data"),
        "perf, DWARF": (perf + ["--call-graph=dwarf", "-o", "dwarf.data", "./plain"], [],
                        "dwarf.data"),
    }
    starting, working = collections.defaultdict(list), collections.defaultdict(list)
    for _ in range(rounds):
        for name, (command, rest, _) in profilers.items():
            starting[name].append(cpu_seconds(command + ["0"] + rest))
            working[name].append(cpu_seconds(command + [UNITS] + rest) - starting[name][-1])
    print("| Profiler | CPU time | Start and exit, ms | File, KiB |\n|---|--:|--:|--:|")
    for name, (_, _, file) in profilers.items():
        print(f"| {name} | {median_ratio(working[name], working['none']) - 1:+.1%} "
              f"| {statistics.median(starting[name]) * 1e3:.1f} "
              f"| {os.path.getsize(file) / 1024:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default="build", help="a build tree or an install")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--only", choices=["threads", "profilers"])
    options = parser.parse_args()
    tools = options.build.resolve() / "bin"
    os.environ.update(FPCHAIN_OUTPUT="out.data", FPCHAIN_HZ=str(HZ))
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        if options.only != "profilers":
            measure_threads(tools, options.rounds)
            print()
        if options.only != "threads":
            measure_profilers(tools, options.rounds)


if __name__ == "__main__":
    main()
