"""Builds a program one way, in a cache keyed by all that the build reads."""
import fcntl
import functools
import hashlib
import json
import re
import shlex
import shutil
import string
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable, Mapping, Optional, TypeVar

from commands import CLANG, HERE, ROOT, Argv, Failure, Finished, progress, run
from programs import Program
from variants import HOST, NON_LEAF, STOCK, Target, Variant

T = TypeVar("T")
STATE = ".fpchain-cost"  # our files within a build folder
END = "--end-of-command"  # in the log of compilations


def digest(*parts: object, files: Iterable[Path] = ()) -> str:
    hashed = hashlib.sha256(repr(parts).encode())
    for path in sorted(files):
        hashed.update(path.read_bytes())
    return hashed.hexdigest()[:12]


def remembered(path: Path, compute: Callable[[], T]) -> T:
    """Computes a value once, even with several threads or runs at work."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        text = file.read()
        if not text:
            text = json.dumps(compute())
            file.write(text)
    value: T = json.loads(text)
    return value


@functools.cache
def clang_version() -> str:
    return run([CLANG, "--version"]).output.splitlines()[0]


@dataclass(frozen=True)
class Build:
    program: Program
    variant: Variant
    target: Target
    folder: Path
    names: Mapping[str, str]  # $WORK and the like
    cpu_seconds: float

    def argv(self, size: int) -> list[str]:
        return [self.expand(word).replace("{n}", str(size))
                for word in shlex.split(self.program.run)]

    def expand(self, text: str) -> str:
        return string.Template(text).safe_substitute(self.names)

    def run(self, size: int, under: Argv = (), env: Optional[Mapping[str, str]] = None,
            timeout: float = 7200) -> Finished:
        own = {name: self.expand(value) for name, value in self.program.environment.items()}
        return run([*under, *self.target.emulator, *self.argv(size)], self.folder,
                   {**own, **(env or {})}, timeout)

    def result_in(self, finished: Finished) -> list[str]:
        return re.findall(self.program.result, finished.output)

    def remembered(self, what: str, compute: Callable[[], T]) -> T:
        """For measurements that come out the same every time."""
        key = digest(self.argv(self.program.counted_size),
                     files=[*(HERE / "workloads").glob("mix.*"), HERE / "counts.py"])
        return remembered(self.folder / STATE / f"{what}-{key}.json", compute)

    def compilations(self) -> list[tuple[Path, list[str]]]:
        """The folder and arguments of each run of $CC or $CXX, which comes first."""
        records = (self.folder / STATE / "log").read_text().split(f"\0{END}\0")[:-1]
        return [(Path(words[0]), words[1:]) for words in (r.split("\0") for r in records)]


class Builder:
    def __init__(self, cache: Path, prefix: Path) -> None:
        self.cache, self.prefix = cache, prefix
        self.fpchain_digest = digest(prefix, files=[prefix / "bin/fpchain-cc",
                                                    prefix / "lib/fpchain/fpchain-plugin.so"])

    def prepare(self, program: Program) -> dict[str, str]:
        names = {"WORK": str(HERE / "workloads"), "ROOT": str(ROOT), "FPCHAIN": str(self.prefix)}
        if program.package:
            fetched = run([ROOT / "scripts/debian-source", program.package])
            names["SOURCE"] = fetched.output.strip()
        inputs = [path for pattern in program.inputs for path in ROOT.glob(pattern)]
        key = digest(program.prepare, names.get("SOURCE"), clang_version(), files=inputs)
        folder = self.cache / f"{program.name}-{key}"
        names["PREPARED"] = str(folder)

        def make() -> float:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            return run(["bash", "-ec", program.prepare or ""], folder, names).cpu_seconds

        remembered(folder.with_suffix(".json"), make)
        return names

    def write_compilers(self, folder: Path, variant: Variant, target: Target) -> dict[str, str]:
        """The variant's flags come last, to win over the build's own. Valgrind
        3.19 cannot read clang's DWARF 5."""
        state = folder / STATE
        state.mkdir()
        flags = shlex.join(["--start-no-unused-arguments", *target.flags, *variant.flags,
                            "-fdebug-default-version=4", "--end-no-unused-arguments"])
        for name in ("cc", "c++"):
            compiler = shlex.quote(variant.compiler(self.prefix, cxx=name == "c++"))
            (state / name).write_text(
                f"#!/bin/sh\nprintf '%s\\0' \"$PWD\" {name} \"$@\" {END} "
                '>>"${FPCHAIN_COST_LOG:-/dev/null}"\n'
                f'exec {compiler} "$@" {flags}\n')
            (state / name).chmod(0o755)
        return {"CC": str(state / "cc"), "CXX": str(state / "c++"), "CCACHE_DISABLE": "1",
                "FPCHAIN_FLAGS": "", "FPCHAIN_COST_LOG": str(state / "log"),
                "FRAME_POINTER": {STOCK: "all", NON_LEAF: "non-leaf"}.get(variant, "none")}

    def build(self, program: Program, variant: Variant, target: Target = HOST) -> Build:
        names = self.prepare(program)
        runtime = [self.prefix / "lib/libfpchain.a"] if "libfpchain.a" in program.build else []
        key = digest(program.build, names["PREPARED"], variant, target,
                     variant.is_fpchain and self.fpchain_digest, files=runtime)
        # Paths of one length keep the programs' stacks and heaps alike.
        folder = self.cache / f"{program.name}-{key}"

        def make() -> float:
            progress(f"building {program.name}: {variant.name}, {target.name}")
            shutil.rmtree(folder, ignore_errors=True)
            if program.copy_of:
                shutil.copytree(program.copy_of, folder, symlinks=True,
                                ignore=shutil.ignore_patterns(".git"))
            folder.mkdir(exist_ok=True)
            compilers = self.write_compilers(folder, variant, target)
            built = run(["bash", "-ec", program.build], folder, {**names, **compilers})
            if not (folder / STATE / "log").exists():
                raise Failure("the build ran neither $CC nor $CXX: pass them on, as in "
                              "'make CC=\"$CC\"', and have it start from clean sources")
            return built.cpu_seconds

        seconds = remembered(folder.with_suffix(".json"), make)
        return Build(program, variant, target, folder, names, seconds)
