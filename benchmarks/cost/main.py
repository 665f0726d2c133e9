"""Measures what frame pointers cost, and what perf gets for it.

Without --build, it measures real programs from Debian's packages. With it, it
measures yours:

  benchmarks/run --source ~/app --build 'make clean all CC="$CC"' --run './app input'

It prints tables, and writes them with results.json and chart.svg to --output.
The exit status is 1 if a program built by fpchain prints a wrong result, and 2
if nothing could be measured. docs/cost.md has the method.
"""
import argparse
import dataclasses
import json
import os
import platform
import re
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Callable, Sequence

import chart
import tables
from builds import Builder, clang_version
from commands import ROOT, Failure, progress, run
from measure import MEASUREMENTS, Plan, measure
from programs import PROGRAMS, Program
from results import Results
from variants import ALL, CALLS, HOST, OMIT, OTHER_TARGETS, STOCK, VARIANTS


def list_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for name in text.split(","):
            if name not in choices:
                raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(choices)}")
        return text.split(",")
    return parse


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive integer")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--quick", action="store_true", help="the smaller programs, and fewer rounds")
    for option, choices in (("--programs", [program.name for program in PROGRAMS]),
                            ("--variants", [variant.name for variant in VARIANTS]),
                            ("--targets", [target.name for target in OTHER_TARGETS]),
                            ("--measure", list(MEASUREMENTS))):
        add(option, type=list_of(choices), metavar="LIST", help="some of " + ", ".join(choices))
    add("--rounds", type=positive, metavar="N", help="timed runs of each build (101; quick: 31)")
    add("--compile-seconds", type=positive, metavar="N",
        help="CPU time to spend on timing each program's compilation (40; quick: 10)")
    add("--jobs", type=positive, metavar="N", default=os.cpu_count(),
        help="builds at once; timed runs are always one at a time")
    add("--fpchain", type=Path, metavar="PREFIX",
        help="the fpchain to measure (by default, this checkout's is built in build/)")
    add("--output", type=Path, metavar="FOLDER", default=ROOT / "build/cost",
        help="by default build/cost")
    add = parser.add_argument_group("your own program").add_argument
    add("--build", metavar="COMMAND", help="a shell command that compiles it with $CC and $CXX")
    add("--run", metavar="COMMAND", help="the program and its arguments, not read by a shell")
    add("--source", type=Path, metavar="FOLDER", default=Path(),
        help="both commands run in a copy of this folder (the current one)")
    add("--result", metavar="REGEX", help="the part of the output that must not vary (all of it)")
    options = parser.parse_args()

    try:
        if bool(options.build) != bool(shlex.split(options.run or "")):
            parser.error("--build and --run go together")
        re.compile(options.result or "")
    except (ValueError, re.error) as error:
        parser.error(f"cannot parse --run or --result: {error}")
    if options.build and options.programs:
        parser.error("--programs cannot be used with --build")
    if not options.source.is_dir():
        parser.error(f"--source: {options.source} is not a folder")
    return options


def choose_programs(options: argparse.Namespace) -> list[Program]:
    if options.build:
        return [Program("yours", options.build, options.run, copy_of=options.source.resolve(),
                        result=options.result or Program.result)]
    if options.programs:
        return [program for program in PROGRAMS if program.name in options.programs]
    return [program for program in PROGRAMS if program.is_quick or not options.quick]


def find_fpchain(options: argparse.Namespace) -> Path:
    prefix: Path = (options.fpchain or ROOT / "build").resolve()
    if not options.fpchain:
        progress("building fpchain")
        run(["cmake", "-S", ROOT, "-B", prefix])
        run(["cmake", "--build", prefix, "--parallel", str(options.jobs)])
    for part in ("bin/fpchain-cc", "lib/fpchain/fpchain-plugin.so"):
        if not (prefix / part).exists():
            raise Failure(f"{prefix} has no {part}")
    return prefix


def describe_machine() -> dict[str, str]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {"CPU": f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores",
            "Kernel": platform.release(), "Compiler": clang_version()}


def measure_all(options: argparse.Namespace, cache: Path) -> Results:
    builder = Builder(cache.resolve(), find_fpchain(options))
    variants = [variant for variant in VARIANTS
                if variant == OMIT or not options.variants or variant.name in options.variants]
    plan = Plan(options.measure or MEASUREMENTS, options.jobs,
                rounds=options.rounds or (31 if options.quick else 101),
                samples=2000 if options.quick else 10000,
                compile_seconds=options.compile_seconds or (10 if options.quick else 40))
    results = Results(describe_machine(), [variant.name for variant in variants])
    programs = choose_programs(options)
    for program in programs:
        measure(program, variants, HOST, builder, plan, results)

    crossed = [program for program in programs
               if program.is_crossed and "cross" in plan.measurements]
    variants = [variant for variant in variants if variant in (OMIT, STOCK, CALLS, ALL)]
    for target in OTHER_TARGETS:
        if options.targets and target.name not in options.targets:
            continue
        for program in crossed[:1] if options.quick else crossed:
            try:
                measure(program, variants, target, builder, plan, results)
            except Failure as failure:
                results.not_measured.append(f"{program.name} on {target.name}: {failure}")
    return results


def write(results: Results, folder: Path) -> None:
    text, picture = tables.render(results), chart.render(results)
    (folder / "results.md").write_text(text)
    (folder / "results.json").write_text(json.dumps(dataclasses.asdict(results), indent=1) + "\n")
    if picture:
        (folder / "chart.svg").write_text(picture)
    else:
        (folder / "chart.svg").unlink(missing_ok=True)
    print(text, end="")
    progress(f"the results are in {folder}")


def main() -> int:
    options = parse_arguments()
    try:
        if platform.machine() != "x86_64":
            raise Failure("it runs on x86-64 only")
        options.output.mkdir(parents=True, exist_ok=True)
        if options.build:
            # What a user's build reads is unknown, so nothing of it is kept.
            with tempfile.TemporaryDirectory() as scratch:
                if Path(scratch).resolve().is_relative_to(options.source.resolve()):
                    raise Failure(f"--source holds {scratch}, to which it would be copied")
                results = measure_all(options, Path(scratch))
        else:
            cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fpchain"
            results = measure_all(options, Path(os.environ.get("FPCHAIN_CACHE") or cache) / "cost")
        write(results, options.output)
    except (Failure, OSError) as failure:
        print(f"benchmarks/run: error: {failure}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return int(any(variant.is_fpchain and variant.name in row.wrong
                   for row in results.rows for variant in VARIANTS))


if __name__ == "__main__":
    sys.exit(main())
