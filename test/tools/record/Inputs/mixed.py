"""usage: mixed.py TRIPS SECONDS [threads]

Goes from Python to C and back TRIPS times, by way of generators and coroutines
too. At the bottom it saves its own stack as Python sees it, and spins.
"""
import json
import sys
import threading
import time
import traceback

trips, seconds = int(sys.argv[1]), float(sys.argv[2])
names = ["first", "second", "third"] if sys.argv[3:] else ["first"]
everyone = threading.Barrier(len(names), lambda: print("ready", flush=True))


def save(name):
    with open(f"{name}.json", "w") as file:
        json.dump([(f.name, f.filename, f.lineno) for f in traceback.extract_stack()[:-1]], file)
    everyone.wait()
    return time.process_time() + seconds


def spin(end):
    while time.process_time() < end:
        for _ in range(20000):
            pass


def größe_λ(name):
    spin(save(name))


def plain(calls, name, left):
    return plain(calls - 1, name, left) if calls else descend(name, left - 1)


def generator(name, left):
    yield plain(3, name, left)


async def inner(name, left):
    return plain(3, name, left)


async def outer(name, left):
    return await inner(name, left)


def descend(name, left):
    if not left:
        return größe_λ(name)
    if left % 3 == 0:
        return list(map(plain, [3],
                        [name], [left]))
    if left % 3 == 1:
        return list(generator(name, left))
    try:
        outer(name, left).send(None)
    except StopIteration:
        pass


sys.setrecursionlimit(100000)
threading.stack_size(32 << 20)
for each in names[1:]:
    threading.Thread(target=descend, args=(each, trips)).start()
descend("first", trips)
