"""Probes the programs beside this file, which the tests have built."""
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

from recording import (ORDINARY, attach, count, finish, folded, let_run, main, record, start,
                       state, wait_until)

STARTS = ["saves", "lands", "adds", "relative", "jumps", "branches", "calls", "loads"]


def prefix(kind):
    """ptrace must do without perf events."""
    return {"uprobe": [], "breakpoint": ORDINARY,
            "ptrace": [*ORDINARY, "./forbid", "/usr/bin/env"]}[kind]


def at(*names):
    return [f"--at={name}" for name in names]


def hits(log, kind):
    written, lost = re.search(rf"wrote (\d+) hits.*probe {kind}.*; (\d+) hits lost", log).groups()
    assert lost == "0", log
    return int(written)


def run(kind, names, *command, status=0):
    """The probe is `auto`, so the rights decide its kind."""
    done = subprocess.run([*prefix(kind), "fpchain", "record", "-o", "out.data", *at(*names), "--",
                           *map(str, command)], capture_output=True, text=True)
    print(done.stdout, done.stderr, flush=True)
    assert done.returncode == status, done.returncode
    return done.stdout, done.stderr


def judge_calls(printed, log, kind):
    assert printed == "calls 60000, blocking 25\n"
    assert hits(log, kind) == 60000 and "100.0% whole" in log
    stacks = folded()
    assert count(stacks, ";work;left;probed$") == 40000
    assert count(stacks, ";work;right;probed$") == 20000


def threads(kind, program):
    judge_calls(*run(kind, ["probed"], program, 50, 400), kind)


def running(kind):
    program = start("./calls", 50, 400, "wait")
    recorder = attach(program.pid, "--at", "probed", "--probe", kind, prefix=prefix(kind))
    judge_calls(program.communicate("\n")[0], finish(recorder), kind)
    assert "probed" in subprocess.check_output(["perf", "report", "-i", "out.data"], text=True)


def starts(kind):
    for gap in (0, 300):
        printed, log = run(kind, STARTS, "./starts", gap)
        # The kernel takes the retry of a fault for another hit of a uprobe.
        retries = 5 * (kind == "uprobe")
        assert printed == f"calls {hits(log, kind) - retries}\n" and "100.0% whole" in log
        stacks = folded()
        assert count(stacks, ";main;loads$") == 20 + retries
        for name in STARTS[:-1]:
            assert count(stacks, f";main;{name}$") == 1000, name
        assert not count(stacks, "unknown|0x|anon")


def judge_family(kind, log, constructors):
    assert hits(log, kind) and "100.0% whole" in log
    stacks = folded()
    for pattern, number in {
        "in_parent;probed": 1, "in_fork;probed": 1, "in_vfork;probed": 1, "in_exec;probed": 2,
        "in_constructor;probed": constructors, "main;(descend;){1001}in_recursion;probed": 1,
        "on_load;late": 2, "in_thread;late": 2, "choose;late": 2, "main;copies;[^;]*": 10,
    }.items():
        assert count(stacks, f";{pattern}$") == number, (pattern, stacks)


def family(kind):
    names = ["probed", "libplugin.so:late", "memcpy"]
    judge_family(kind, run(kind, names, "./family")[1], 3)
    program = start("./family", "wait")
    recorder = attach(program.pid, *at(*names), prefix=prefix(kind), skip=1)
    program.communicate("\n")
    assert program.returncode == 0
    judge_family(kind, finish(recorder), 2)


def undumpable():
    """A child that cannot be reached loses its probes, and lives."""
    _, log = run("ptrace", ["probed"], "./family", "undumpable", status=2)
    assert "not dumpable" in log and "some calls were not counted" in log


def code_of(pid):
    """Every byte that the program can run, but for the kernel's own pages."""
    code = {}
    with open(f"/proc/{pid}/mem", "rb") as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, access = line.split()[:2]
            if "x" in access and not re.search(r"\[(uprobes|vsyscall)", line):
                low, high = (int(end, 16) for end in span.split("-"))
                code[low] = os.pread(memory.fileno(), high - low, low)
    return code


def is_traced(pid):
    return "TracerPid:\t0\n" not in Path(f"/proc/{pid}/status").read_text()


def leaving(kind):
    """However the recorder ends, the program goes on as it was."""
    chance = random.Random(19)
    program = start("./calls", 8, 0)
    before = code_of(program.pid)
    for end in ["interrupt", "kill", "kill group", "suspended"] * 3:
        recorder = attach(program.pid, *at("probed", "left"), prefix=prefix(kind),
                          process_group=0)
        time.sleep(chance.uniform(0, 0.1))
        if end == "suspended":
            program.send_signal(signal.SIGSTOP)
            wait_until(lambda: state(program.pid) in "tT")
        if end == "kill group":
            os.killpg(recorder.pid, signal.SIGKILL)
        else:
            recorder.send_signal(signal.SIGKILL if end == "kill" else signal.SIGINT)
        hits(recorder.stderr.read(), kind)
        assert not is_traced(program.pid) and code_of(program.pid) == before, end
        if end == "suspended":
            wait_until(lambda: state(program.pid) == "T")
            program.send_signal(signal.SIGCONT)
        let_run(program.pid, 0.02)
        folded()
    assert program.communicate()[0] == "calls 0, blocking 4\n"


def child_of(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


def keeper(kind):
    """If the keeper is killed, the first process removes the probes."""
    program = start("./calls", 2, 10, "wait")
    before = code_of(program.pid)
    recorder = attach(program.pid, "--at", "probed", prefix=prefix(kind))
    assert code_of(program.pid) != before
    os.kill(child_of(recorder.pid), 9)
    assert "has died" in recorder.stderr.read() and recorder.wait() == -9
    assert code_of(program.pid) == before
    assert program.communicate("\n")[0] == "calls 60, blocking 1\n"


def unusual(kind):
    for case, calls in {"shares": 3, "copies": 3, "moved": 1, "pestered": 1}.items():
        assert hits(run(kind, ["probed", "other"], "./unusual", case)[1], kind) == calls, case
    assert "last jumps back to its first instruction" in run(kind, ["last"], "./unusual", "loop")[1]


def lent(kind):
    """A child that is not traced must not meet a trap in its parent's memory."""
    program = start("./unusual", "lent")
    log = record("-p", program.pid, "--at=probed", prefix=prefix(kind), status=2)
    assert "is in a vfork" in log
    program.communicate()
    assert program.returncode == 0


def orphaned(kind):
    program = start("./unusual", "orphaned")
    recorder = attach(program.pid, "--at=probed", prefix=prefix(kind))
    os.kill(child_of(recorder.pid), signal.SIGSTOP)
    wait_until(lambda: all(state(thread) == "T"
                           for thread in os.listdir(f"/proc/{child_of(recorder.pid)}/task")))
    print(file=program.stdin, flush=True)
    wait_until(lambda: state(program.pid) == "t")
    program.kill()
    wait_until(lambda: state(program.pid) == "Z")
    os.kill(child_of(recorder.pid), signal.SIGCONT)
    finish(recorder)
    assert program.communicate()[0] == "3\n"


def go(kind):
    log = run(kind, ["main.small", "main.large"], "./grows")[1]
    assert hits(log, kind) == 4000 and "100.0% whole" in log
    stacks = folded()
    for name in ["small", "large"]:
        assert count(stacks, rf"main\.func1(;main\.{name}){{100}}$") == 20, name


def everything(kind):
    for program in ["./calls", "./calls-static", "./calls-musl", "./calls-musl-static"]:
        threads(kind, program)
    for scenario in [running, starts, family, leaving, keeper, unusual, orphaned]:
        print(scenario.__name__, flush=True)
        scenario(kind)


main(globals())
