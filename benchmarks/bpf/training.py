#!/usr/bin/python3
"""Profiles train.py with fpchain's engines and with py-spy, which take turns on one process.

It needs root, and an environment from:
  micromamba create -p ENVIRONMENT -c conda-forge python=3.12 pytorch-cpu py-spy
"""
import argparse
import collections
import os
import signal
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
Process = subprocess.Popen[str]


def start(*command: object) -> Process:
    """Returns once it has printed a line."""
    process = subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert process.stdout
    process.stdout.readline()
    return process


def seconds_for(program: Process, steps: int) -> float:
    assert program.stdin and program.stdout
    print(steps, file=program.stdin, flush=True)
    return float(program.stdout.readline())


def read_stacks(tool: str) -> collections.Counter[str]:
    text = (Path("out").read_text() if tool == "py-spy" else subprocess.check_output(
        ["fpchain", "report", "out", "--format=folded", "--no-inlines"], text=True))
    stacks: collections.Counter[str] = collections.Counter()
    for line in text.splitlines():
        stack, number = line.rsplit(" ", 1)
        stacks[stack] += int(number)
    return stacks


def is_whole(stack: str) -> bool:
    """It has the C library's start, and then the script's."""
    before, found, _ = stack.partition(";<module> (")
    return bool(found) and ("__libc_start_main" in before or "libc.so.6" in before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("environment", type=Path)
    parser.add_argument("--build", type=Path, default="build", help="a build tree or an install")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=200)
    options = parser.parse_args()
    programs = options.environment.resolve() / "bin"
    os.environ["PATH"] = f"{options.build.resolve()}/bin:{os.environ['PATH']}"
    cases = [("bpf", 100), ("bpf", 997), ("stop", 100), ("stop", 997), ("py-spy", 100)]
    ratios = collections.defaultdict(list)
    stacks: dict[tuple[str, int], collections.Counter[str]] = {
        case: collections.Counter() for case in cases}

    program = start(programs / "python3", "-W", "ignore", HERE / "train.py")
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for case in cases * options.rounds:
            tool, rate = case
            command = ([programs / "py-spy", "record", "--native", "-f", "raw", "-r"]
                       if tool == "py-spy" else ["fpchain-record", f"--engine={tool}", "-F"])
            before = seconds_for(program, options.steps // 2)
            profiler = start(*command, rate, "-o", "out", "-p", program.pid)
            during = seconds_for(program, options.steps)
            profiler.send_signal(signal.SIGINT)
            print(profiler.communicate()[0].strip().splitlines()[-1], flush=True)
            ratios[case].append(during / (before + seconds_for(program, options.steps // 2)))
            stacks[case] += read_stacks(tool)
    program.communicate()

    print("\n| Profiler | Hz | Samples | Whole | Slowdown | Its range |\n|---|--:|--:|--:|--:|--:|")
    for case in cases:
        total = stacks[case].total()
        whole = sum(number for stack, number in stacks[case].items() if is_whole(stack))
        print(f"| {case[0]} | {case[1]} | {total:,} | {whole / total:.2%} "
              f"| {statistics.median(ratios[case]) - 1:+.0%} "
              f"| {min(ratios[case]) - 1:+.0%} to {max(ratios[case]) - 1:+.0%} |")


if __name__ == "__main__":
    main()
