"""usage: hierarchies.py SEED

Prints a C++ program with a random class hierarchy and a random tree of calls,
handlers and destructors. It runs the tree many times with different choices,
and prints each destructor, each handler and the subobject that it was given.
"""
import random
import sys

CLASSES, FUNCTIONS = 12, 16

START = r"""#include "Trace.h"
static unsigned State;
static std::exception_ptr Kept;
NOINLINE static unsigned choose(unsigned Count) {
  State = State * 1664525 + 1013904223;
  return (State >> 16) % Count;
}
static int Made;
"""
END = r"""int main() {
  expectUnwinder();
  for (unsigned Round = 0; Round < 300; ++Round) {
    State = Round;
    try {
      f0(Round);
    } catch (...) {
      puts("escaped");
    }
  }
}"""


def hierarchy(rng: random.Random) -> str:
    """Bases may be private, virtual or ambiguous. Each subobject has its own number."""
    text = ""
    for n in range(CLASSES):
        bases = ", ".join(
            f"{rng.choice(['public'] * 5 + ['protected'])} {rng.choice(['', 'virtual'])} C{base}"
            for base in rng.sample(range(n), min(n, rng.choice([0, 1, 1, 2, 2, 3]))))
        text += (f"struct C{n} {':' if bases else ''} {bases} {{ int Id{n} = ++Made;\n"
                 f"  {rng.choice(['', 'virtual'])} NOINLINE ~C{n}() "
                 f'{{ printf("~C{n} %d\\n", Id{n}); }} }};\n'
                 f"static C{n} Object{n};\n")
    cases = "".join(f"  case {2 * n}: throw C{n}();\n  case {2 * n + 1}: throw &Object{n};\n"
                    for n in range(CLASSES))
    return text + (f"NOINLINE static void fail() {{\n  switch (choose({2 * CLASSES + 4})) {{\n"
                   f"{cases}  default: if (Kept) std::rethrow_exception(Kept); throw nullptr;\n"
                   "  }\n}\n")


def handler(rng: random.Random, function: int, depth: int, anything: bool) -> str:
    n = rng.randrange(CLASSES)
    head, kind, value = ("...", "anything", "0") if anything else rng.choice([
        (f"C{n} &E", "by reference", f"E.Id{n}"), (f"C{n} E", "by value", f"E.Id{n}"),
        (f"const C{n} *E", "by pointer", f"E ? E->Id{n} : -1")])
    action = rng.choice(["", "throw;", "if (choose(2)) throw;", "Kept = std::current_exception();",
                         statement(rng, function, depth + 1)])
    return (f' catch ({head}) {{ printf("f{function} {kind} C{n} %d %ld\\n", {value}, Local);'
            f" {action} }}")


def statement(rng: random.Random, function: int, depth: int) -> str:
    kind = rng.choice(["call", "call"] + (["guard", "try", "try", "cleanup"] if depth < 2 else []))
    if kind == "call":
        if function == FUNCTIONS - 1:
            return "fail();"
        callee = rng.randrange(function + 1, min(function + 4, FUNCTIONS))
        return f"if (choose(8)) Local += f{callee}(Local); else fail();"
    inner = statement(rng, function, depth + 1)
    if kind == "guard":
        return f'{{ Guard G{{"guard{rng.randrange(1000)}"}}; {inner} }}'
    if kind == "cleanup":
        return ("{ struct Busy { ~Busy() { try { fail(); } catch (...) {} } } B; " + inner + " }")
    handlers = "".join(handler(rng, function, depth, False) for _ in range(rng.randint(1, 4)))
    if rng.random() < 0.4:
        handlers += handler(rng, function, depth, True)
    return f"try {{ {inner} }}{handlers}"


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    print(START + hierarchy(rng))
    for function in reversed(range(FUNCTIONS)):
        frame = rng.choice(["long Array[1]", "long Array[900]", "alignas(128) long Array[1]",
                            "long Array[choose(40) + 1]"])
        print(f"NOINLINE static long f{function}(long Seed) {{\n  {frame};\n"
              '  asm("" : : "r"(Array) : "memory");\n'
              f"  long Local = Seed % 1000 + choose(9);\n  {statement(rng, function, 0)}\n"
              "  return Local + Seed % 7;\n}")
    print(END)


if __name__ == "__main__":
    main()
