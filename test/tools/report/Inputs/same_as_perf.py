"""usage: same_as_perf.py FILE
Checks that perf script and fpchain report find the same stacks in workload.cpp."""
import collections
import re
import subprocess
import sys

OURS = re.compile(r"main$|in_main$|in_child$|after_exec$|in_thread$|(?:void )?(work::burn)")


def key(thread, frames):
    return (thread, *(found[1] or found[0] for found in map(OURS.match, frames) if found))


theirs, ours = collections.Counter(), collections.Counter()
script = subprocess.check_output(
    ["perf", "script", "-i", sys.argv[1], "-F", "comm,ip,sym", "--no-inline"], text=True)
for sample in script.strip().split("\n\n"):
    thread, *frames = sample.splitlines()
    theirs[key(thread.strip(), [line.split(None, 1)[1] for line in reversed(frames)])] += 1
for line in subprocess.check_output(
        ["fpchain", "report", sys.argv[1], "--format=folded", "--no-mend"],
        text=True).splitlines():
    stack, count = line.rsplit(" ", 1)
    thread, *frames = stack.split(";")
    ours[key(thread, frames)] += int(count)
assert sum("work::burn" in stack for stack in ours) >= 4, ours
assert ours == theirs, (ours, theirs)
