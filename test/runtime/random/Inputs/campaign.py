"""What the seeded campaigns share: their options, variants and subprocesses."""
import argparse
import collections
import concurrent.futures
import os
import resource
import shlex
import subprocess
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
ROOT = os.path.normpath(os.path.join(HERE, "..", "..", "..", ".."))
ORACLE = os.path.join(ROOT, "test", "oracle")
sys.dont_write_bytecode = True
sys.path.insert(0, ORACLE)

Variant = collections.namedtuple("Variant", "name target layout")
VARIANTS = [Variant(target, target, None) for target in ("x64", "i386", "a64")] + [
    Variant(f"{target}-{layout}", target, layout)
    for target in ("arm", "thumb") for layout in ("apcs", "aapcs", "r7")]
MODES = ("all", "calls", "reserve")


class Failure(Exception):
    pass


def parse_options(description, name, add_options=lambda parser: None):
    names = [variant.name for variant in VARIANTS]
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("count", type=int, help="programs for each variant")
    parser.add_argument("--variant", action="append", choices=names, help="default: all")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first program")
    parser.add_argument("--build", default=os.path.join(ROOT, "build"), help="the build tree")
    parser.add_argument("--work", help="where programs and reproducers go")
    parser.add_argument("--jobs", type=int, default=1)
    add_options(parser)
    options = parser.parse_args()
    if options.count < 1:
        parser.error("the count must be positive")
    options.build = os.path.abspath(options.build)
    options.plugin = os.path.join(options.build, "lib", "fpchain", "fpchain-plugin.so")
    if not os.path.exists(options.plugin):
        parser.error(f"{options.plugin} is missing; build it, or pass --build")
    options.variants = [v for v in VARIANTS if v.name in (options.variant or names)]
    options.work = os.path.abspath(options.work or os.path.join(options.build, "test", name))
    os.makedirs(options.work, exist_ok=True)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    return options


def run(command, cpu_seconds=120):
    """Returns the output. The limit is on CPU time, so that load cannot trip it."""
    limited = ["prlimit", f"--cpu={cpu_seconds}", *command]
    result = subprocess.run(limited, capture_output=True, text=True, errors="replace")
    if result.returncode:
        # The machine verifier prints the whole function before what is wrong with it.
        start = max(result.stderr.find("*** Bad machine code"), 0)
        complaint = "\n".join(result.stderr[start:].splitlines()[:9])
        raise Failure(f"{shlex.join(command)}\nexit status {result.returncode}\n{complaint}")
    return result.stdout


def finish(options, jobs_of):
    """Runs jobs_of(variant), each of which returns a list of failures, and exits."""
    failed = 0
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        for variant in options.variants:
            failures = sum(pool.map(lambda job: job(), jobs_of(variant)), [])
            for failure in failures:
                print(f"FAIL {variant.name} {failure}\n")
            print(f"{variant.name}: {options.count - len(failures)} of {options.count} pass",
                  flush=True)
            failed += len(failures)
    sys.exit(1 if failed else 0)
