"""How often `perf record -g` gets the stack of the program's own code right.

The unwind tables tell whether a function's record is linked at an address. A
stack is exact if it reaches the start of its thread, or the kernel's limit, and
every function in it is linked. If only the sampled function is not, perf has
skipped its caller. Anything else is broken.
"""
import functools
import re
import tempfile
from pathlib import Path

from builds import Build
from commands import CLANG, HERE, Failure, run
from elf import Binary

Frame = tuple[int, str]  # an offset into a file, and that file
KERNEL_DEPTH_LIMIT = 127  # the default of kernel.perf_event_max_stack


@functools.cache
def roots() -> set[int]:
    with tempfile.TemporaryDirectory() as scratch:
        run([CLANG, HERE / "probes/roots.c", "-o", f"{scratch}/roots"])
        return set(map(int, run([f"{scratch}/roots"]).output.split()))


def judge(stack: list[Frame], own: dict[str, Binary]) -> str:
    for offset, path in stack[1:]:
        if "/libc.so" in path and offset in roots():
            break
        if path in own and not own[path].is_linked_at(offset - 1):
            return "broken"
    else:
        if len(stack) < KERNEL_DEPTH_LIMIT:
            return "broken"
    return "exact" if own[stack[0][1]].is_linked_at(stack[0][0]) else "caller_lost"


def measure_stacks(build: Build, samples: int) -> dict[str, float]:
    """Runs the program until there are that many samples, or 100 times."""
    counts = {"exact": 0, "caller_lost": 0, "broken": 0}
    own: dict[str, Binary] = {}
    for _ in range(100):
        with tempfile.TemporaryDirectory() as scratch:
            data = f"{scratch}/perf.data"
            build.run(build.program.timed_size * 25,
                      ["perf", "record", "-q", "-g", "-e", "cpu-clock:u", "-F", "9973", "-o", data,
                       "--no-buildid", "--no-bpf-event", "--"])
            text = run(["perf", "script", "-i", data, "-F", "ip,dso", "--no-inline"]).output
        for sample in text.split("\n\n"):
            stack = [(int(offset, 16), path) for offset, path
                     in re.findall(r"^\s*([0-9a-f]+) \((.*)\)$", sample, re.MULTILINE)]
            for _, path in stack:
                if path not in own and path.startswith(f"{build.folder}/"):
                    own[path] = Binary(Path(path))
            if stack and stack[0][1] in own:
                counts[judge(stack, own)] += 1
        if sum(counts.values()) >= samples:
            break
    total = sum(counts.values())
    if not total:
        raise Failure("perf took no sample in the code that was built")
    return {"samples": total, **{kind: count / total for kind, count in counts.items()}}
