"""Compares --off-cpu with the times that waits.c measures itself."""
import subprocess

from recording import ORDINARY, attach, count, finish, folded, main, start


def measure(*options, prefix=ORDINARY):
    program = start("./waits")
    # At this rate a count in folded stacks is a millisecond.
    recorder = attach(program.pid, "--off-cpu", "-F1000", *options, prefix=prefix)
    print(file=program.stdin, flush=True)
    printed = program.stdout.readline()
    recorder.send_signal(2)
    assert "s of waiting" in finish(recorder)
    program.stdin.close()
    assert program.wait() == 0
    return compare(printed)


def compare(printed, *options):
    times = [float(word) for word in printed.split()]
    stacks = folded(*options)
    # On a loaded machine the recorder may come too late for a wait.
    missed = count(stacks, r"\[short waits\]")
    for caller, time in zip(["short_nap;nap", "long_nap;nap", "watcher;watch"], times):
        found = count(stacks, rf"_start;.*main;{caller};.*\[off-cpu\]$")
        assert max(0.8 * time - missed, 0) < found < 1.05 * time + 2, (caller, time, stacks)
    assert count(stacks, r";.*;forever;.*read.*\[off-cpu\]$") > 0.95 * sum(times), stacks
    assert count(stacks, "main;compute") > 40
    assert "off-cpu" in subprocess.check_output(["perf", "script", "-i", "out.data"], text=True)
    return stacks


def ordinary(engine):
    measure("--engine", engine)


def privileged():
    assert count(measure("--engine=copy", prefix=[]), r"long_nap;.*schedule_\[k\]") > 400


if __name__ == "__main__":
    main(globals())
