"""Judges what fpchain report makes of plain stacks, by the exact ones of the same samples.

probes/both-walks.c takes the samples. Each distinct pair of stacks becomes a thread of its own
in a perf.data file, so that the report's lines can be told apart.
"""
import struct
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

Chain = tuple[int, ...]
GAP = "[missing caller]"
CONTEXT_USER = 2**64 - 512
# CPython's main ends in a jump.
MAINS = ("main", "Py_BytesMain")


@dataclass(frozen=True)
class Judged:
    """The functions of one kind of sample, from main inwards."""
    exact: list[str]
    plain: list[str]
    mended: list[str]
    count: int
    leaf_file: str

    @property
    def before(self) -> str:
        if self.plain == self.exact:
            return "exact"
        callers = self.plain[:-1]
        return "lost" if callers and callers == self.exact[:len(callers)] else "broken"

    @property
    def change(self) -> str:
        if self.mended == self.plain:
            return "none"
        if GAP in self.mended:
            return "false gap" if self.before == "exact" else "gap"
        return "restored" if self.mended == self.exact else "wrong"


def record(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, 2, 8 + len(body)) + body


def report(path: Path, code: Sequence[tuple[int, int, int, str]], chains: Sequence[Chain],
           *flags: str) -> list[list[str]]:
    with path.open("wb") as file:
        file.write(b"PERFILE2" + struct.pack("<Q", 16))
        # cpu-clock, with the tid and the chain
        file.write(record(64, struct.pack("<IIQQQ", 1, 128, 0, 1, 0x22).ljust(128, b"\0")))
        for start, size, offset, name in code:
            file.write(record(1, struct.pack("<IIQQQ", 1, 1, start, size, offset)
                              + name.encode() + b"\0"))
        for index, chain in enumerate(chains):
            file.write(record(3, struct.pack("<II", 1, 1) + b"%d\0" % index))
            file.write(record(9, struct.pack(f"<IIQQ{len(chain)}Q", 1, 1, 1 + len(chain),
                                             CONTEXT_USER, *chain)))
    folded = subprocess.check_output(["fpchain", "report", path, "--format=folded",
                                      "--no-inlines", *flags], text=True)
    names: list[list[str]] = [[] for _ in chains]
    for line in folded.splitlines():
        thread, *frames = line.removesuffix(" 1").split(";")
        names[int(thread)] = frames[next((i for i, f in enumerate(frames) if f in MAINS), 0):]
    return names


def judge(walks: Path) -> list[Judged]:
    """Leaves out the samples whose exact stack has no caller up to main."""
    code = []
    chains: dict[str, list[Chain]] = {"plain": [], "exact": []}
    for line in walks.read_text().splitlines():
        kind, _, rest = line.partition(" ")
        if kind == "code":
            start, size, offset, name = rest.split(" ", 3)
            code.append((int(start, 16), int(size, 16), int(offset, 16), name))
        else:
            chains[kind].append(tuple(int(pc, 16) for pc in rest.split()))
    pairs = Counter(zip(chains["plain"], chains["exact"]))
    plain, exact = zip(*pairs)
    data = walks.with_suffix(".data")
    files = [next((name for start, size, _, name in code if 0 <= chain[0] - start < size), "")
             for chain in plain]
    rows = zip(report(data, code, exact, "--no-mend"), report(data, code, plain, "--no-mend"),
               report(data, code, plain), pairs.values(), files)
    return [Judged(*row) for row in rows if row[0][0] in MAINS and len(row[0]) > 1]
