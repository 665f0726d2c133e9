#!/usr/bin/python3
"""Measures `fpchain record` from outside, without privileges, beside perf."""
import argparse
import collections
import contextlib
import os
import re
import shlex
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
TESTS = HERE.parents[1] / "test"
INPUTS = TESTS / "tools/record/Inputs"
FLAGS = ["-O2", "-D_GNU_SOURCE", f"-I{TESTS}/runtime/profile/Inputs"]
# Without its capabilities, root is an ordinary user who can reach the build.
ORDINARY = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
HZ = 4000


@contextlib.contextmanager
def running(*command: str) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen([*ORDINARY, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def read_line(process: "subprocess.Popen[str]") -> str:
    assert process.stdout and process.stderr
    line = process.stdout.readline()
    if not line:
        raise SystemExit(f"{process.args!r} failed: {process.stderr.read()}")
    return line


def find(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    if not found:
        raise SystemExit(f"expected {pattern!r} in: {text}")
    return found[1]


def cpu_ns(pid: int) -> int:
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def peak_mb(pid: int) -> float:
    return int(find(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())) * 1024 / 1e6


def run_gaps(recorder: list[str], stack_kib: int) -> dict[str, float]:
    """The first span lies within the 2,000 samples for which `copy` keeps its first size."""
    with running(*recorder, "-F", str(HZ), "-o", "out.data", "--", "./gaps", str(stack_kib),
                 "400", "200", "400") as process:
        read_line(process)
        before = cpu_ns(process.pid)
        print(file=process.stdin, flush=True)
        first, _, later = map(float, read_line(process).split())
        own, peak = cpu_ns(process.pid) - before, peak_mb(process.pid)
        process.communicate("\n")
    events = subprocess.check_output(["perf", "report", "--stats", "-i", "out.data"], text=True,
                                     stderr=subprocess.DEVNULL)
    samples = int(find(r"SAMPLE events:\s*(\d+)", events))
    return {"first": first, "later": later, "own": own / samples, "peak": peak,
            "bytes": os.path.getsize("out.data") / samples}


def measure_cost(record: list[str], rounds: int) -> None:
    subprocess.run(["gcc", *FLAGS, "-fno-omit-frame-pointer", HERE / "gaps.c", "-o", "gaps"],
                   check=True)
    perf = ["perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock:u",
            "--user-callchains"]
    copy, stop = record + ["--engine=copy"], record + ["--engine=stop"]
    cases = {("perf, ip only", 7): perf, ("perf, frame pointers", 7): perf + ["-g"],
             ("perf, DWARF", 7): perf + ["--call-graph=dwarf"], ("`copy`", 7): copy,
             ("`copy`", 48): copy, ("`stop`", 7): stop, ("`stop`", 200): stop}
    runs = collections.defaultdict(list)
    for _ in range(rounds):
        for (name, stack_kib), recorder in cases.items():
            runs[name, stack_kib].append(run_gaps(recorder, stack_kib))
    print("| Recorder | Stack, KiB | Program's µs a sample | Times ip only | In the first 2,000 "
          "| Recorder's µs a sample | Bytes a sample | Recorder's MB |\n|---|" + "--:|" * 7)
    for (name, stack_kib), results in runs.items():
        median = {key: statistics.median(run[key] for run in results) for key in results[0]}
        later, first = (statistics.median(run[key] / base[key] for run, base
                                          in zip(results, runs["perf, ip only", 7]))
                        for key in ("later", "first"))
        print(f"| {name} | {stack_kib} | {median['later'] / 1e3:.1f} | {later:.2f} | {first:.2f} "
              f"| {median['own'] / 1e3:.1f} | {median['bytes']:,.0f} | {median['peak']:.0f} |")


def attach(record: list[str], name: str, pid: int, hz: int, engine: str = "auto") -> None:
    """Records three seconds of the process's CPU time."""
    with running(*record, "-p", str(pid), "-F", str(hz), "--engine", engine,
                 "-o", "out.data") as recorder:
        assert recorder.stderr
        log = recorder.stderr.readline()
        end = cpu_ns(pid) + 3e9
        while cpu_ns(pid) < end and recorder.poll() is None:
            time.sleep(0.05)
        peak = peak_mb(recorder.pid)
        recorder.send_signal(signal.SIGINT)
        log += recorder.stderr.read()
    cells = [find(pattern, log) for pattern in
             (r"; engine ([^;]*)", r"wrote (\d+)", r"([\d.]+%) whole", r"(\d+) lost")]
    print(f"| {name} | {hz:,} | {' | '.join(cells)} | {peak:.0f} |", flush=True)


def measure_programs(record: list[str], _: int) -> None:
    print("| Program | Hz | Engine | Samples | Whole | Lost | Recorder's MB |\n"
          "|---|--:|---|--:|--:|--:|--:|")
    # Debian's server is this program under another name.
    os.symlink(shutil.which("redis-check-rdb") or "redis-tools is missing", "redis-server")
    with running("./redis-server", "--port", "0", "--unixsocket", "socket", "--save", "") as server:
        while not os.path.exists("socket"):
            read_line(server)
        with running("redis-benchmark", "-s", "socket", "-l", "--csv", "-P", "64", "-r", "10000",
                     "-t", "set,get,lpush,lpop,zadd"):
            for hz in (997, 10000):
                attach(record, "Debian's Redis, under load", server.pid, hz)
    subprocess.run(["go", "build", "-o", "busy", INPUTS / "busy.go"], check=True)
    with running("./busy") as program:
        read_line(program)
        attach(record, "Go", program.pid, 10000)
    subprocess.run(["g++", *FLAGS, "-static", INPUTS / "turns.cpp", "-o", "turns"], check=True)
    for depth, hz, engine in [(10, 10000, "auto"), (1000, 997, "stop"), (1000, 997, "auto")]:
        with running("./turns", str(depth), "1e6") as program:
            read_line(program)
            attach(record, f"static C++, {depth:,} frames", program.pid, hz, engine)


def measure_waits(record: list[str], _: int) -> None:
    subprocess.run(["gcc", *FLAGS, "-fno-omit-frame-pointer", HERE / "naps.c", "-o", "naps"],
                   check=True)
    print("| Each wait, ms | Of the time slept, recorded | Of that, with a stack |\n|--:|--:|--:|")
    for microseconds in (200, 1000, 10000):
        with running(*record, "--off-cpu", "-o", "out.data", "./naps", str(microseconds)) as run:
            slept, log = run.communicate()
        waited = float(find(r"([\d.]+) s of waiting", log))
        bare = float(find(r"([\d.]+) s of it with no", log)) if "no stack" in log else 0
        print(f"| {microseconds / 1000:g} | {waited / float(slept):.0%} "
              f"| {1 - bare / waited:.0%} |")


def main() -> None:
    parts = {"cost": measure_cost, "programs": measure_programs, "waits": measure_waits}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recorder", default="build/bin/fpchain record",
                        help="an optimized `fpchain record` or `fpchain-record`")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    program, *rest = shlex.split(options.recorder)
    record = [os.path.abspath(shutil.which(program) or program), *rest]
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for name in [options.only] if options.only else parts:
            parts[name](record, options.rounds)
            print()


if __name__ == "__main__":
    main()
