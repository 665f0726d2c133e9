"""Checks that random C programs print the same checksum with and without fpchain.

Seeds whose program runs for long are passed over. The others take turns at the
modes and -O levels. Programs and stock checksums are kept for the next run.
"""
import functools
import importlib
import itertools
import os

import campaign
from campaign import Failure, run

TARGETS = importlib.import_module("targets").TARGETS

SHAPE = ["--max-funcs", "6", "--max-block-depth", "3", "--max-expr-complexity", "6",
         "--max-array-dim", "2", "--no-argc"]
FLAGS = ["-w", "-I/usr/include/csmith", "-fuse-ld=lld"]
LEVELS = ("-O2", "-O0", "-Oz", "-O1", "-O3")
# Without the first, little but main is left of an optimized program.
EXTRAS = (["-fno-inline-functions"], ["-fno-inline-functions", "-fstack-protector-strong"], [],
          ["-fno-inline-functions", "-g"])
MIN_SOURCE_BYTES = 12000  # Smaller ones rarely have a second function.


def cached(path, compute):
    if not os.path.exists(path):
        text = compute()
        with open(path, "w") as file:
            file.write(text)
    with open(path) as file:
        return file.read()


def checksum(compiler, target, source, program, cpu_seconds=30):
    run([*compiler, *TARGETS[target].flags, *FLAGS, source, "-o", program])
    output = run(TARGETS[target].runner + [program], cpu_seconds)
    os.remove(program)
    return output


def stock_checksum(source, target):
    target = "arm" if target == "thumb" else target
    stem = f"{source}.{target}"
    return cached(stem + ".sum", lambda: checksum(["clang-22"], target, source, stem))


def generate(options, seed):
    """Returns the path of the source, or None if the seed is passed over."""
    source = os.path.join(options.work, f"{seed}.c")
    # csmith writes platform.info where it runs.
    command = ["env", "-C", options.work, "csmith", "--seed", str(seed), *SHAPE]
    if len(cached(source, lambda: run(command))) < MIN_SOURCE_BYTES:
        return None

    def native():
        program = source + ".x64"
        run(["clang-22", *FLAGS, source, "-o", program])
        try:
            return run([program], cpu_seconds=1)
        except Failure:
            return ""
        finally:
            os.remove(program)

    return source if cached(source + ".x64.sum", native) else None


def failures(options, variant, source, turn):
    compiler = [os.path.join(options.build, "bin", "fpchain-cc"),
                "--frames=" + campaign.MODES[turn % 3], LEVELS[turn % 5], *EXTRAS[turn % 4],
                "-mllvm", "-verify-machineinstrs"]
    if variant.layout:
        compiler.append("--arm-record=" + variant.layout)
    try:
        want = stock_checksum(source, variant.target)
        got = checksum(compiler, variant.target, source, f"{source}.{variant.name}.fpchain")
    except Failure as failure:
        return [failure]
    if got == want and want.startswith("checksum = "):
        return []
    return [f"{' '.join(compiler)} {source}\nstock: {want}fpchain: {got}"]


def main():
    options = campaign.parse_options(__doc__, "csmith")
    usable = filter(None, (generate(options, seed) for seed in itertools.count(options.first)))
    sources = list(itertools.islice(usable, options.count))

    def jobs_of(variant):
        start = campaign.VARIANTS.index(variant)
        return [functools.partial(failures, options, variant, source, turn)
                for turn, source in enumerate(sources, start)]

    campaign.finish(options, jobs_of)


if __name__ == "__main__":
    main()
