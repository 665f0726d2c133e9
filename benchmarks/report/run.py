#!/usr/bin/python3
"""Measures the CPU time and peak memory of fpchain report on large profiles.

The profiles are made up, because a million real samples take a quarter of an hour. Each stack
is 32 frames of the real C library, so libc6-dbg gives them real DWARF and inlined frames.
"""
import argparse
import os
import random
import re
import struct
import subprocess
import tempfile

LIBRARY = "/usr/lib/x86_64-linux-gnu/libc.so.6"
BASE = 0x7F0000000000
CONTEXT_USER = 2**64 - 512
CALL_SITES = 20_000
PARTS, FRAMES_IN_PART = 4, 8
SAMPLES_IN_ROUND = 2000


def call_sites() -> list[int]:
    table = subprocess.check_output(["readelf", "--dyn-syms", "-W", LIBRARY], text=True)
    functions = re.findall(r": (\w+) +([1-9]\d+) FUNC", table)
    return [BASE + int(start, 16) + random.randrange(1, int(size))
            for start, size in random.choices(functions, k=CALL_SITES)]


def write_profile(path: str, samples: int, stacks: int) -> None:
    """Writes what `perf record -g` would on two processors, taking turns among the stacks."""
    random.seed(1)
    sites = call_sites()
    # A stack is one run of frames from each pool. The outer pools are smaller, as in a program.
    pools = [[struct.pack(f"<{FRAMES_IN_PART}Q", *random.choices(sites, k=FRAMES_IN_PART))
              for _ in range(size)] for size in (2003, 499, 53, 5)]
    words = 1 + PARTS * FRAMES_IN_PART
    sample = struct.Struct("<IHHQIIQQQQ")
    # cpu-clock at 1000 Hz, with ip, tid, time, chain and period
    attr = struct.pack("<IIQQQQQ", 1, 128, 0, 1000, 0x127, 0, 1 << 10).ljust(144, b"\0")
    mmap = struct.pack("<IHHIIQQQ64s", 1, 2, 104, 1, 1, BASE, 1 << 24, 0, LIBRARY.encode())
    with open(path, "wb") as file:
        data_at = file.write(bytes(104) + attr)
        file.write(mmap)
        for first in range(0, samples, SAMPLES_IN_ROUND):
            indexes = range(first, min(first + SAMPLES_IN_ROUND, samples))
            file.write(b"".join(
                sample.pack(9, 2, 48 + 8 * words, 0, 1, 1 + i % 2, 1 + i, 10**6, words,
                            CONTEXT_USER) + b"".join([p[i % stacks % len(p)] for p in pools])
                for i in [*indexes[::2], *indexes[1::2]]))
            file.write(struct.pack("<IHH", 68, 0, 8))
        size = file.tell() - data_at
        file.seek(0)
        file.write(struct.pack("<8s6Q", b"PERFILE2", 104, 144, 104, 144, data_at, size))


def measure(command: list[str]) -> tuple[float, float]:
    """Returns CPU seconds and peak megabytes."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert process.stderr
    messages = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status or "warning" in messages:
        raise SystemExit(messages)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fpchain", default="build/bin/fpchain")
    parser.add_argument("--samples", type=int, default=1_000_000,
                        help="the last row has ten times as many, at 312 bytes each on disk")
    args = parser.parse_args()
    count, formats = args.samples, ["text", "folded", "pprof", "html"]
    print("| Samples | Distinct stacks | " + " | ".join(formats) + " |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "perf.data")
        for samples, stacks in (count, count // 10), (count, count), (10 * count, count):
            write_profile(path, samples, stacks)
            cells = ["{:.1f} s, {:.0f} MB".format(
                *measure([args.fpchain, "report", path, "--format", name])) for name in formats]
            print(f"| {samples:,} | {stacks:,} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
