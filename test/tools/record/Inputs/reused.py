"""Runs functions that take each other's addresses. Each says by its caller
which name it should have."""
import random
import time

SOURCE = "\n" * 9 + ("def made_{0}(end):\n    while clock() < end:\n"
                     "        for _ in range(999): pass\n")


def make(letter):
    space = {"clock": time.process_time}
    exec(compile(SOURCE.format(letter), f"file_{letter}", "exec"), space)
    return space.pop(f"made_{letter}")


def wants_a(function):
    function(time.process_time() + 0.004)


def wants_b(function):
    function(time.process_time() + 0.004)


users = {}
# In strict turns, each letter may keep an address of its own.
for letter, caller in random.Random(1).choices([("a", wants_a), ("b", wants_b)], k=100):
    function = make(letter)
    users.setdefault(id(function.__code__), set()).add(letter)
    caller(function)
    del function
assert {"a", "b"} in users.values(), "no address was reused"
