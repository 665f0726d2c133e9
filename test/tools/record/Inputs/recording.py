"""Starts programs, records them and reads the profiles."""
import atexit
import collections
import os
import re
import subprocess
import sys
import time

# Without its capabilities, root is an ordinary user who can reach the build.
WITHOUT_CAPABILITIES = [] if os.getuid() else ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
ORDINARY = [] if "KEEP_PRIVILEGES" in os.environ else WITHOUT_CAPABILITIES


def start(*command, ready=True, prefix=ORDINARY, **options):
    """Returns once the program has printed a line."""
    program = subprocess.Popen([*prefix, *map(str, command)], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, text=True, **options)
    atexit.register(program.kill)
    if ready:
        assert program.stdout.readline(), command
    return program


def attach(pid, *options, prefix=ORDINARY, skip=0, **settings):
    """Returns once the recorder is at work. It may say `skip` other lines first."""
    recorder = start("fpchain", "record", "-o", "out.data", "-p", pid, *options, ready=False,
                     prefix=prefix, stderr=subprocess.PIPE, **settings)
    line = [recorder.stderr.readline() for _ in range(skip + 1)][-1]
    assert line.startswith("fpchain: recording"), line
    return recorder


def finish(recorder):
    log = recorder.stderr.read()
    print(log, end="", flush=True)
    assert recorder.wait() == 0
    return log


def record(*arguments, prefix=ORDINARY, status=0):
    done = subprocess.run([*prefix, "fpchain", "record", "-o", "out.data", *map(str, arguments)],
                          stderr=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True)
    print(done.stderr, end="", flush=True)
    assert done.returncode == status, done.returncode
    return done.stderr


def folded(*options):
    text = subprocess.check_output(["fpchain", "report", "out.data", "--format=folded", *options],
                                   text=True)
    stacks = collections.Counter()
    for line in text.splitlines():
        stack, number = line.rsplit(" ", 1)
        stacks[stack] += int(number)
    return stacks


def count(stacks, pattern):
    return sum(number for stack, number in stacks.items() if re.search(pattern, stack))


def whole_share(log):
    return float(re.search(r"([0-9.]+)% whole", log)[1])


def state(pid):
    with open(f"/proc/{pid}/stat", errors="replace") as stat:
        return stat.read().rsplit(")", 1)[1].split()[0]


def cpu_seconds(pid):
    with open(f"/proc/{pid}/stat", errors="replace") as stat:
        fields = stat.read().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def let_run(pid, seconds):
    end = cpu_seconds(pid) + seconds
    wait_until(lambda: cpu_seconds(pid) >= end)


def record_running(pid, seconds, *options, prefix=ORDINARY):
    """Records that much CPU time, and ends as Ctrl-C does."""
    recorder = attach(pid, *options, prefix=prefix)
    let_run(pid, seconds)
    recorder.send_signal(2)
    return finish(recorder)


def main(scenarios):
    scenarios[sys.argv[1]](*sys.argv[2:])
