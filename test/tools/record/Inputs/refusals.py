"""Each cause gets one line, with its remedy."""
import os
import re
import subprocess

from recording import ORDINARY, attach, finish, folded, let_run, record, start, state, wait_until


def refused(pattern, *command):
    done = subprocess.run([*ORDINARY, *map(str, command)], capture_output=True, text=True)
    lines = [line for line in done.stderr.splitlines() if not line.startswith("fpchain: record")]
    assert done.returncode == 2 and len(lines) == 1 and re.search(pattern, lines[0]), done


def both(pattern, pid):
    refused(pattern, "fpchain", "record", "--engine=stop", "-o", "older", "-p", pid)
    refused(pattern, "fpchain", "stack", pid)


with open("older", "w") as older:
    older.write("kept")
both("no such process: 2147483647; ", 2**31 - 1)
both("'12,13' is not the id of one process; ", "12,13")
zombie = start("true", ready=False)
wait_until(lambda: state(zombie.pid) == "Z")
both("has exited; ", zombie.pid)
secret = start("/usr/bin/python3", "-uc", "import ctypes; ctypes.CDLL(None).prctl(4, 0); input(1)",
               ready=False)
secret.stdout.read(1)
both("no permission.*; run as", secret.pid)

busy = start("sh", "-c", "echo; while :; do :; done")
tracer = attach(f" {busy.pid}\n", "--engine=stop")
both(r"already traced by fpchain \(\d+\); detach", busy.pid)
refused("another recording is writing", "fpchain", "record", "-o", "out.data", "-p", busy.pid)
tracer.terminate()
finish(tracer)

RECORD = ["fpchain", "record", "-p", busy.pid]
refused("perf_event_open is refused.*seccomp", "./forbid", "/usr/bin/env", *RECORD)
refused("signal engine cannot serve --pid", *RECORD, "--engine=signal")
refused("engine", *RECORD, "--engine=fast")
refused("not also 'true'", *RECORD, "true")
refused("-F", *RECORD, "-F0")
for duration in ["0", "-1", "1,5", "nan"]:
    refused("--duration takes seconds", *RECORD, "--duration", duration)
refused("cannot write none/out: No such file", *RECORD, "-o", "none/out")
refused("No space left on device; make room", *RECORD, "-o", "/dev/full")
assert open("older").read() == "kept"

# The disk fills up on the way.
refused("File too large; make room.*keeps what came before", "prlimit", "--fsize=100000", *RECORD,
        "-o", "out.data", "--engine=stop", "-F4000")
assert folded()
let_run(busy.pid, 0.02)
busy.kill()

# A command falls back to timers, or does not run at all.
WORK = ["bash", "-c", "for ((i = 0; i < 50000; i++)); do :; done; echo > ran"]
refused("perf_event_open is refused", "./forbid", "/usr/bin/env", *RECORD[:2], "--engine=copy",
        *WORK)
refused("cannot write", *RECORD[:2], "--engine=copy", "-o", "none/out", *WORK)
assert not os.path.exists("ran")
os.remove("out.data")
log = record("-F500", *WORK, prefix=["./forbid", "/usr/bin/env"])
assert "using the signal engine with timers" in log and folded()
