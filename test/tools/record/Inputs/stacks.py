"""Judges the stacks of turns.cpp, whose true shape is known."""
import re

from recording import count, folded, main, record, record_running, start, whole_share

WORK = {"copies": "", "allocates": "", "sorts": ".*compare", "throws": ".*thrower",
        "signals": ".*handler;spin"}


def judge(depth, *options):
    """Returns the stacks under a leaf that are whole, and those that are cut."""
    whole = cut = 0
    stacks = folded("--no-inlines", *options)
    for stack, number in stacks.items():
        if not (leaf := re.search(r";leaf_(.)(;|$)", stack)):
            continue
        above = stack[:leaf.start()].split(";")[1:]
        truth = ["main", f"caller_{leaf[1]}"] + ["recurse"] * int(depth)
        if above[0] == "_start":
            assert above[above.index("main"):] == truth, stack
            whole += number
        else:
            assert above == truth[-len(above):] or "main" in above, stack
            cut += number
    for work, below in WORK.items():
        assert count(stacks, f"leaf_.;{work}{below}"), work
    assert whole + cut > 0.9 * sum(stacks.values()), stacks.most_common(5)
    return whole, cut


def whole(program, engine, depth, may_break=0):
    log = record("--engine", engine, "-F2000", program, depth, 400)
    found, cut = judge(depth)
    assert found > 300 and cut <= float(may_break) * found, (found, cut)
    assert engine == "signal" or whole_share(log) >= 99.8 - 100 * float(may_break)


def cut(program):
    log = record("--engine=copy", program, 1000, 300)
    found, cut = judge(1000)
    assert not found and cut <= int(re.search(r"(\d+) cut", log)[1])


def moves(program, depth, *more):
    log = record_running(start(program, depth, 1e6, *more).pid, 0.6)
    assert "moving to the stop engine" in log and "engine copy, then stop" in log
    assert count(folded(), "_start.*handler;spin") > 20


def grows(program):
    """The first copy is too short for 40 KB, and the largest is not."""
    log = record_running(start(program, 200, 1e6).pid, 0.6)
    found, cut = judge(200)
    assert "engine copy;" in log and 0 < int(re.search(r"(\d+) cut", log)[1]) < found


def deepest(program):
    assert whole_share(record("--engine=stop", program, 7900, 200)) > 97
    assert judge(7900)[0]
    assert whole_share(record("--engine=stop", program, 9000, 200)) < 50
    assert max(stack.count(";") for stack in folded("--no-inlines")) == 8000


def attached(program, *arguments):
    log = record_running(start(program, *arguments).pid, 1.1)
    assert whole_share(log) >= 99.9 and "engine copy;" in log


if __name__ == "__main__":
    main(globals())
