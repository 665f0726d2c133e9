"""Compares `fpchain stack` with gdb, and gives it damaged core files."""
import glob
import json
import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

from recording import ORDINARY, let_run, main, start, state, wait_until

OWN = {"main", "sorter", "compare", "handler", "inlined", "spinner"}


def stack(*arguments):
    command = [*ORDINARY, "fpchain", "stack", "--json", *map(str, arguments)]
    return json.loads(subprocess.check_output(command))["threads"]


def gdb(*arguments):
    script = Path(__file__).with_name("gdb_stacks.py")
    text = subprocess.check_output(["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off",
                                    *map(str, arguments), "-x", script], text=True)
    return json.loads(text.split("STACKS")[1].splitlines()[0])


def agree(threads, truth):
    assert {str(thread["tid"]) for thread in threads} == set(truth)
    names = set()
    for thread in threads:
        ours, theirs = thread["frames"], truth[str(thread["tid"])]
        assert thread["end"] == "complete", thread
        pcs = list(dict.fromkeys(int(frame["pc"], 16) for frame in ours))
        assert pcs == list(dict.fromkeys(pc for pc, _, _ in theirs)), (ours, theirs)
        own = [[frame["function"], frame["line"]] for frame in ours if frame["function"] in OWN]
        assert own == [frame[1:] for frame in theirs if frame[1] in OWN], (ours, theirs)
        names |= {name for name, _ in own}
    assert names == OWN


def park(*prefix):
    program = start(*prefix, "./parked")
    let_run(program.pid, 0.02)
    tids = os.listdir(f"/proc/{program.pid}/task")
    wait_until(lambda: sorted(map(state, tids)) == ["R", "S", "S"])
    return program


def live():
    program = park()
    threads = stack(program.pid)
    agree(threads, gdb("-p", program.pid, "-ex", "gcore dumped"))
    assert r'a "name"\x0a\xff' in [thread["name"].lower() for thread in threads]
    agree(stack("--core", "dumped"), gdb("parked", "dumped"))
    program.stdin.close()
    assert program.wait() == 0


def run_on(core):
    Path("damaged").write_bytes(core)
    done = subprocess.run(["fpchain", "stack", "--core", "damaged"], capture_output=True, text=True)
    assert done.returncode == 0 or (done.returncode == 2 and done.stderr.count("\n") == 1), done
    return done.stderr


def crashed():
    program = park("prlimit", "--core=99999999", "--stack=262144")
    program.send_signal(signal.SIGABRT)
    program.wait()
    path, = glob.glob("core*")
    agree(stack("--core", path), gdb("parked", path))

    core = Path(path).read_bytes()
    assert "not a core file" in run_on(b"") and "not a core file" in run_on(core[:40])
    assert "truncated" in run_on(core[:20000]) and "truncated" in run_on(core[:-20000])
    dice = random.Random(1)
    for _ in range(30):
        damaged = bytearray(core)
        for _ in range(40):
            damaged[dice.randrange(16, 8000)] = dice.choice([0, 255, dice.randrange(256)])
        run_on(damaged)

    # Another build must not lend its names.
    os.makedirs("root" + os.getcwd())
    shutil.move("parked", "root" + os.getcwd())
    shutil.copy("/bin/true", "parked")
    assert "parked is another build" in run_on(core)
    assert "spinner" in str(stack("--core", path, "--sysroot=root"))


main(globals())
