"""The measurements that do not depend on the machine's load."""
import re
import tempfile
from pathlib import Path

from builds import STATE, Build
from commands import CLANG, HERE, Failure, run
from elf import Binary


def count_instructions(build: Build) -> dict[str, float]:
    """Of the whole process and its children, libc and the loader included."""
    with tempfile.TemporaryDirectory() as scratch:
        build.run(build.program.counted_size,
                  ["valgrind", "-q", "--tool=callgrind", "--cache-sim=yes", "--trace-children=yes",
                   f"--callgrind-out-file={scratch}/%p"])
        totals: dict[str, int] = {}
        for path in Path(scratch).iterdir():
            lines = dict(re.findall(r"^(events|totals): (.*)", path.read_text(errors="replace"),
                                    re.MULTILINE))
            for event, count in zip(lines["events"].split(), lines["totals"].split()):
                totals[event] = totals.get(event, 0) + int(count)
    return {"instructions": totals["Ir"], "data_references": totals["Dr"] + totals["Dw"]}


def measure_size(build: Build) -> dict[str, float]:
    path = build.folder / build.argv(1)[0]
    if not path.is_file() or path.read_bytes()[:4] != b"\x7fELF":
        raise Failure(f"{build.argv(1)[0]} is not a binary that the build made")
    binary = Binary(path)
    return {"code_bytes": binary.code_bytes(), "table_bytes": binary.table_bytes()}


def measure_stack(build: Build) -> dict[str, float]:
    probe = build.folder / STATE / "peak-stack.so"
    run([CLANG, "-O1", "-shared", "-fPIC", HERE / "probes/peak-stack.c", "-o", probe])
    with tempfile.NamedTemporaryFile("r") as peaks:
        # Lazy binding would add the loader's frames, several kilobytes deep.
        build.run(build.program.counted_size,
                  env={"LD_PRELOAD": str(probe), "LD_BIND_NOW": "1", "PEAK_STACK": peaks.name})
        found = [int(line) for line in peaks]
    if not found:
        raise Failure("the program is static, or does not end through exit")
    return {"stack_bytes": max(found)}
