"""CPU time, as ratios between runs that were made side by side.

A machine's speed drifts by more than the differences at stake, so each round
runs every variant once, in a shuffled order, and only its ratios are kept.
"""
import itertools
import math
import random
import statistics
import tempfile
from pathlib import Path
from typing import Sequence

from builds import STATE, Build
from commands import Failure, run

SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")


def median_with_interval(name: str, ratios: Sequence[float]) -> dict[str, float]:
    """The 95% interval is the sign test's, which outliers cannot widen. It
    takes six ratios."""
    ordered, n = sorted(ratios), len(ratios)
    result = {name: statistics.median(ordered), f"{name}_pairs": n}
    tails = itertools.accumulate(math.comb(n, k) / 2**n for k in range(n))
    rank = sum(tail <= 0.025 for tail in tails)
    if rank:
        result.update({f"{name}_low": ordered[rank - 1], f"{name}_high": ordered[-rank]})
    return result


def time_runs(builds: Sequence[Build], rounds: int) -> list[dict[str, float]]:
    """Against the first build."""
    shuffler = random.Random(1)
    seconds: list[list[float]] = [[] for _ in builds]
    for _ in range(rounds):
        for i in shuffler.sample(range(len(builds)), len(builds)):
            seconds[i].append(max(builds[i].run(builds[i].program.timed_size).cpu_seconds, 1e-6))
    return [{"run_seconds": statistics.median(own),
             **median_with_interval("time", [a / b for a, b in zip(own, seconds[0])])}
            for own in seconds]


def time_compilations(builds: Sequence[Build], budget_seconds: float) -> list[dict[str, float]]:
    """Repeats the first build's compilations with each build's compiler, file by
    file in a shuffled order, until the CPU time is spent."""
    def can_repeat(folder: Path, argv: list[str]) -> bool:
        sources = [folder / word for word in argv if word.endswith(SOURCE_SUFFIXES)]
        return "-c" in argv and len(sources) == 1 and sources[0].exists()

    commands = [command for command in builds[0].compilations() if can_repeat(*command)]
    if not commands:
        raise Failure("the build compiles no file by itself with -c")
    shuffler = random.Random(1)
    shuffler.shuffle(commands)
    seconds: list[list[float]] = [[] for _ in builds]
    with tempfile.TemporaryDirectory() as scratch:
        for folder, (compiler, *argv) in itertools.cycle(commands):
            for i in shuffler.sample(range(len(builds)), len(builds)):
                done = run([builds[i].folder / STATE / compiler, *argv, "-o", f"{scratch}/o"],
                           folder)
                seconds[i].append(done.cpu_seconds)
            if sum(sum(own) for own in seconds) >= budget_seconds:
                break
    return [total_with_interval("compile", own, seconds[0]) for own in seconds]


def total_with_interval(name: str, own: list[float], base: list[float]) -> dict[str, float]:
    """Files differ in size, so this is a ratio of sums, with a bootstrap's interval."""
    result = {name: sum(own) / sum(base), f"{name}_pairs": len(own)}
    if len(own) >= 6:
        picker = random.Random(1)
        draws = (picker.choices(range(len(own)), k=len(own)) for _ in range(1000))
        ratios = sorted(sum(own[i] for i in draw) / sum(base[i] for i in draw) for draw in draws)
        result.update({f"{name}_low": ratios[25], f"{name}_high": ratios[-26]})
    return result
