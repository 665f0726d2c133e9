"""Takes every measurement of one program."""
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Callable, Sequence

import counts
import stacks
import timing
from builds import Build, Builder
from commands import Failure, progress
from programs import Program
from results import Figures, Results, Row
from variants import ALL, CALLS, HOST, STOCK, Target, Variant

MEASUREMENTS = ("instructions", "size", "stack", "time", "perf", "compile",
                "compile-instructions", "cross")


@dataclass(frozen=True)
class Plan:
    measurements: Sequence[str]
    jobs: int
    rounds: int
    samples: int
    compile_seconds: float


def right_builds(builds: Sequence[Build], row: Row) -> list[Build]:
    """Those that print what the first does. The rest are noted in `row`."""
    first, size = builds[0], builds[0].program.counted_size
    reference = first.run(size)
    expected = first.result_in(reference)
    if not expected:
        raise Failure(f"{row.program} prints nothing that matches {first.program.result!r}")
    if first.result_in(first.run(size)) != expected:
        raise Failure(f"two runs of one build of {row.program} print different things; "
                      "pick the part that must not vary with --result")
    for build in builds[1:]:
        try:
            # Stock LLVM can turn a wrong program into an endless one.
            done = build.run(size, timeout=10 + 50 * reference.cpu_seconds)
            if build.result_in(done) != expected:
                row.wrong[build.variant.name] = "it prints another result"
        except Failure as failure:
            row.wrong[build.variant.name] = str(failure).splitlines()[0]
    return [build for build in builds if build.variant.name not in row.wrong]


def measure(program: Program, variants: Sequence[Variant], target: Target, builder: Builder,
            plan: Plan, results: Results) -> None:
    row = Row(program.name, target.name, program.is_real)
    with ThreadPoolExecutor(plan.jobs) as pool:
        builds = list(pool.map(lambda v: builder.build(program, v, target), variants))
    builds = right_builds(builds, row)
    row.variants = {build.variant.name: {"build_seconds": build.cpu_seconds} for build in builds}
    results.rows.append(row)

    def take(name: str, among: Sequence[Build],
             how: Callable[[Sequence[Build]], list[Figures]]) -> None:
        if name not in (plan.measurements if target == HOST else ["instructions", "size"]):
            return
        progress(f"measuring {program.name}: {name}, {target.name}")
        try:
            for build, figures in zip(among, how(among)):
                row.variants[build.variant.name].update(figures)
        except Failure as failure:
            results.not_measured.append(f"{name} of {program.name}: {failure}")

    def count(how: Callable[[Build], Figures], among: Sequence[Build]) -> list[Figures]:
        def once(build: Build) -> Figures:
            return build.remembered(how.__name__, partial(how, build))

        with ThreadPoolExecutor(plan.jobs) as pool:
            return list(pool.map(once, among))

    take("instructions", builds, partial(count, counts.count_instructions))
    take("size", builds, lambda among: list(map(counts.measure_size, among)))
    take("stack", builds, lambda among: list(map(counts.measure_stack, among)))
    take("time", builds, partial(timing.time_runs, rounds=plan.rounds))
    take("perf", builds, lambda among: [stacks.measure_stacks(b, plan.samples) for b in among])
    compared = [build for build in builds if build.variant in (STOCK, CALLS, ALL)]
    if not compared or compared[0].variant != STOCK:
        return
    if program.counted_source:
        take("compile-instructions", compared, partial(count, counts.count_compilation))
    if program.is_real and len(compared) > 1:
        take("compile", compared,
             partial(timing.time_compilations, budget_seconds=plan.compile_seconds))
