"""Calls, objects, containers, sorting, strings and exceptions. usage: mix.py ROUNDS

It imports only sys, so the interpreter needs none of its extension modules.
"""
import sys


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


class Tree:
    def __init__(self, depth: int) -> None:
        self.children = [Tree(depth - 1), Tree(depth - 1)] if depth else []

    def __len__(self) -> int:
        return 1 + sum(len(child) for child in self.children)


class Vector:
    def __init__(self, x: float, y: float) -> None:
        self.x, self.y = x, y

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(self.x + other.x, self.y + other.y)


def randoms(seed: int, count: int) -> list[int]:
    numbers = []
    for _ in range(count):
        seed = seed * 16807 % 2147483647
        numbers.append(seed)
    return numbers


def one_round(seed: int) -> int:
    total = fib(20) + len(Tree(10))

    position = Vector(0, 0)
    for i in range(3000):
        position += Vector(i % 7 / 2, i % 5 / 2)
    total += int(position.x + position.y)

    numbers = randoms(seed, 3000)
    total += sorted(numbers, key=lambda n: -(n % 100000))[100]

    text = " ".join(f"w{n % 500}" for n in numbers)
    seen: dict[str, int] = {}
    for word in text.split():
        seen[word] = seen.get(word, 0) + 1
    total += sum(len(word) * times for word, times in seen.items())
    total += len(text.replace("1", "one").upper())

    for i in range(500):
        try:
            total += 100 // (i % 10)
        except ZeroDivisionError:
            total += 1
    return total


print(sum(one_round(seed + 1) for seed in range(int(sys.argv[1]))))
