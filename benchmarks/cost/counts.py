"""The measurements that do not depend on the machine's load."""
import os
import re
import tempfile
from pathlib import Path
from typing import Callable

from builds import STATE, Build
from commands import CLANG, HERE, Argv, Failure, run
from elf import Binary
from variants import HOST


def count_events(start: Callable[[Argv], object], *options: str) -> dict[str, int]:
    """Of the whole process and its children, libc and the loader included."""
    with tempfile.TemporaryDirectory() as scratch:
        start(["valgrind", "-q", "--tool=callgrind", "--trace-children=yes", *options,
               f"--callgrind-out-file={scratch}/%p"])
        totals: dict[str, int] = {}
        for path in Path(scratch).iterdir():
            lines = dict(re.findall(r"^(events|totals): (.*)", path.read_text(errors="replace"),
                                    re.MULTILINE))
            for event, count in zip(lines["events"].split(), lines["totals"].split()):
                totals[event] = totals.get(event, 0) + int(count)
    return totals


def count_instructions(build: Build) -> dict[str, float]:
    size = build.program.counted_size
    if build.target.emulator:
        counter = compile_probe(build, "qemu-count")
        counted = build.run(size, env={"QEMU_PLUGIN": str(counter)})
        return {"instructions": int(counted.errors.splitlines()[-1])}
    # Data references take Callgrind three times as long.
    options = ["--cache-sim=yes"] if build.target == HOST else []
    totals = count_events(lambda valgrind: build.run(size, valgrind), *options)
    return {"instructions": totals["Ir"],
            **({"data_references": totals["Dr"] + totals["Dw"]} if options else {})}


def count_compilation(build: Build) -> dict[str, float]:
    """The compiler's instructions on one file, the driver's included."""
    folder, (compiler, *argv) = next(
        (folder, argv) for folder, argv in build.compilations()
        if any(Path(word).name == build.program.counted_source for word in argv))
    totals = count_events(lambda valgrind: run(
        [*valgrind, build.folder / STATE / compiler, *argv, "-o", os.devnull], folder))
    return {"compile_instructions": totals["Ir"]}


def compile_probe(build: Build, name: str) -> Path:
    probe = build.folder / STATE / f"{name}.so"
    run([CLANG, "-O1", "-shared", "-fPIC", HERE / f"probes/{name}.c", "-o", probe])
    return probe


def measure_size(build: Build) -> dict[str, float]:
    path = build.folder / build.argv(1)[0]
    if not path.is_file() or path.read_bytes()[:4] != b"\x7fELF":
        raise Failure(f"{build.argv(1)[0]} is not a binary that the build made")
    binary = Binary(path)
    return {"code_bytes": binary.code_bytes(), "table_bytes": binary.table_bytes()}


def measure_stack(build: Build) -> dict[str, float]:
    probe = compile_probe(build, "peak-stack")
    with tempfile.NamedTemporaryFile("r") as peaks:
        # Lazy binding would add the loader's frames, several kilobytes deep.
        build.run(build.program.counted_size,
                  env={"LD_PRELOAD": str(probe), "LD_BIND_NOW": "1", "PEAK_STACK": peaks.name})
        found = [int(line) for line in peaks]
    if not found:
        raise Failure("the program is static, or does not end through exit")
    return {"stack_bytes": max(found)}
