"""Writes profiles from names, and works out from folded stacks what a report must say."""
import os
import random
import re
import struct
import subprocess
from collections import Counter

from perfdata import BROKEN, IN_KERNEL, WHOLE, Recording

# Types and configurations of perf events.
CPU, WAITS, PROBE = (1, 0), (1, 3), (5, 0)
MS = 1_000_000


class Named(Recording):
    """As the sampler's. A perf map in tmp/ names the functions, so report needs --sysroot=."""
    addresses = {}

    def __init__(self, path, event=CPU, pids=(1,)):
        super().__init__(path, from_sampler=True)
        self.pids = pids
        self.file.seek(104)
        self.file.write(struct.pack("<IIQ", event[0], 128, event[1]))
        self.file.seek(self.data_at)
        self.time = 10**8

    def __exit__(self, *_):
        super().__exit__()
        os.makedirs("tmp", exist_ok=True)
        for pid in self.pids:
            with open(f"tmp/perf-{pid}.map", "w") as names:
                names.writelines(f"{at:x} 10 {name}\n" for name, at in self.addresses.items())

    def stack(self, names, count=1, at=None, period=MS, whole=True, **thread):
        """`names` is outermost first. The samples are 1 ms apart, from `at` ms on."""
        names = names.split() if isinstance(names, str) else names
        marks = (WHOLE if whole else BROKEN) | (names[-1] == "[kernel]") * IN_KERNEL
        chain = [self.addresses.setdefault(name, 16 * len(self.addresses) + 4096) + 1
                 for name in reversed(names) if name != "[kernel]"]
        for index in range(count):
            self.time = (self.time + MS if at is None else 10**9 + (at + index) * MS) - 1000
            self.sample(*chain, period=period, marks=marks, **thread)


# Names that a pattern would misread, that a thread has too, or that differ very late.
LONG = "app::Table<" + "app::Column<int>, " * 300
NAMES = ["worker", "operator()", "operator", "f[0]", "a.c", "abc", LONG + "A>::get()",
         LONG + "B>::get()", *(f"f{n}" for n in range(12))]


def write_mixed(path, seed, samples=3000, extra=()):
    """Recursion direct and mutual, broken stacks, and six threads with no name, over 3 s."""
    draw = random.Random(seed)
    with Named(path, pids=(1, 20)) as r:
        r.comm("main")
        r.comm("worker", tid=2)
        r.comm("child", pid=20)
        for at in range(samples):
            pid, tid = draw.choice([(1, 1), (1, 2), (20, 20), (1, draw.randrange(3, 9))])
            often = NAMES[tid % 5 + at // 500:][:6]
            names = ["main", *draw.choices(often * 3 + NAMES + list(extra), k=draw.randrange(1, 7))]
            whole = draw.random() > 0.05
            r.stack(names[not whole:] + ["[kernel]"] * (at == 7), at=at, whole=whole, pid=pid,
                    tid=tid)


def report(*args):
    return subprocess.check_output(["fpchain", "report", "--sysroot=.", *args], text=True)


def fold_recursion(stack):
    path = []
    for name in stack:
        path[path.index(name) if name in path else len(path):] = [name]
    return path


class Folded:
    def __init__(self, *args):
        self.stacks = Counter()
        for line in report("--format=folded", *args).splitlines():
            names, count = line.rsplit(" ", 1)
            self.stacks[tuple(names.split(";")[1:])] += int(count)
        self.all = sum(self.stacks.values())
        self.self = self.count(lambda stack: stack[-1:])
        self.total = self.count(lambda stack: stack)

    def count(self, keys_of):
        """The samples of each key that `keys_of` finds in a stack, once in each."""
        counts = Counter()
        for stack, count in self.stacks.items():
            for key in set(keys_of(stack)):
                counts[key] += count
        return counts

    def callers(self, name):
        return self.count(lambda stack: [a for a, b in zip(stack, stack[1:]) if b == name])

    def callees(self, name):
        return self.count(lambda stack: [b for a, b in zip(stack, stack[1:]) if a == name])

    def matching(self, matches):
        return self.count(lambda stack: map(bool, map(matches, stack)))[True]

    def check(self, shown, counts):
        """Each name has its share, and there are no others but the page's markers."""
        shown = {name: text for name, text in shown.items() if not name.endswith(" stacks]")}
        assert shown and shown.keys() == counts.keys(), (shown.keys() ^ counts.keys())
        for name, text in shown.items():
            assert rounds_to(text, 100 * counts[name] / self.all), (name, text, counts[name])


def rounds_to(text, value):
    """Whether the first number in `text` is `value`, to as many digits as it has."""
    sign, number, decimals = re.search(r"([-−]?)(\d+\.?(\d*))", text.replace(",", "")).groups()
    shown = float(number) * (-1 if sign else 1) * (1000 if re.search(r"\d s\b", text) else 1)
    unit = 10**-len(decimals) * (1000 if re.search(r"\d s\b", text) else 1)
    return abs(shown - value) <= unit * 0.5001


def check_change(amount, points, before, after, old, new):
    """`before` and `after` are samples of 1 ms. Returns whether each change is marked as noise."""
    moved = after / new.all - before / old.all
    assert rounds_to(amount, after - before), (amount, before, after)
    assert rounds_to(points, 100 * moved), (points, before, after)
    pooled = (before + after) / (old.all + new.all)
    deviation = (pooled * (1 - pooled) * (1 / old.all + 1 / new.all))**0.5
    assert ("~" in amount) == (0 < (after - before)**2 <= 9 * (before + after)), amount
    assert ("~" in points) == (0 < abs(moved) <= 3 * deviation), points
    return "~" in amount, "~" in points
