"""usage: generate.py SEED FUNCTIONS

Prints a C++ program whose functions mix the shapes that frame placement cares
about: early returns, cold and hot calls, joins after calls, loops, jump tables,
values of each width that live across calls, locals whose address escapes,
stack arguments, tail calls, throws and handlers. It prints a checksum.
"""
import random
import sys

HEAD = """
#include <cstdio>
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;
#define OPAQUE __attribute__((noinline, weak))
u64 memory[8] = {3, 1, 4, 1, 5, 9, 2, 6}, *kept;
thread_local u64 mine;
OPAQUE u64 mix(u64 x) {
  asm volatile(".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\\n mov $-1, %%\\\\r\\n.endr"
               ::: "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11");
  volatile u64 junk[24];
  for (int i = 0; i < 24; i += 3) junk[i] = ~x;
  return x * 0x9e3779b97f4a7c15 >> 7;
}
OPAQUE u64 many(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h) {
  return a + b * 3 + c * 5 + d + e + f + g * 7 + h * 11;
}
OPAQUE u64 *keep(u64 *p) { return kept = p; }
[[noreturn]] OPAQUE void fail(u64 x) { throw x; }
"""
TYPES = ["u8", "u16", "u32", "u32", "u64", "u64"]


class Function:
    def __init__(self, rng, index):
        self.rng, self.index = rng, index
        self.names = [f"v{i}" for i in range(rng.randint(2, 8))]
        self.arguments = rng.randint(1, len(self.names))
        self.has_array = rng.random() < 0.2

    def value(self):
        rng = self.rng
        a, b = rng.choice(self.names), rng.choice(self.names)
        return rng.choice([
            a, f"((u64){a} + {b})", f"((u64){a} * 3 ^ {b})", f"memory[{a} & 7]",
            f"((u64){a} << ({b} & 7))", f"({a} / ({b} | 1u))", f"(u8)({a} >> 8)",
            f"({a} < {b} ? {a} : 7)", f"((u8){a} % (u8)({b} | 1))",
            f"(u64)((unsigned __int128){a} * {b} >> 60)",
        ])

    def condition(self):
        rng = self.rng
        test = rng.choice([f"({self.value()} & {rng.choice([1, 2, 3, 6])})",
                           f"{rng.choice(self.names)} < {rng.choice(self.names)}",
                           f"{rng.choice(self.names)} == 0"])
        return rng.choice([test, f"__builtin_expect(!!({test}), {rng.randint(0, 1)})"])

    def call(self):
        kind = self.rng.random()
        if kind < 0.1:
            return "many(" + ", ".join(self.value() for _ in range(8)) + ")"
        return f"mix({self.value()})"

    def block(self, depth):
        return "{ " + " ".join(self.statement(depth) for _ in range(self.rng.randint(1, 3))) + " }"

    def statement(self, depth):
        rng = self.rng
        name = rng.choice(self.names)
        choices = [
            (5, lambda: f"{name} += {self.value()};"),
            (1, lambda: f"memory[{name} & 7] ^= {self.value()};"),
            (3, lambda: f"if ({self.condition()}) return {self.value()};"),
            (4, lambda: f"if ({self.condition()}) {name} ^= {self.call()};"),
            (1, lambda: f"if ({self.condition()}) return {self.call()};"),
            (2 * depth, lambda: f"{name} += {self.call()};"),
            (0.2, lambda: f"if (({self.value()} & 15) == 5) fail({name});"),
            (0.1, lambda: f"if (({name} & 15) == 6) fail(1);"),
            (0.1, lambda: f"mine += {name};"),
            (2 * self.has_array, lambda: f"if ({self.condition()}) p = keep(array);"),
            (2 * self.has_array, lambda: f"{name} += p[0]; p[1] = {self.value()};"),
        ]
        if depth < 2:
            def inner():
                return self.block(depth + 1)
            choices += [
                (3, lambda: f"if ({self.condition()}) {inner()} else {inner()}"),
                (2, lambda: f"if ({self.condition()}) {inner()}"),
                (1, lambda: f"for (u32 i = {name} & 3; i; i--) {inner()}"),
                (0.3, lambda: f"try {inner()} catch (u64 x) {{ {name} += x; }}"),
                (0.7, lambda: f"switch ({name} & 7) {{" + " ".join(
                    f"case {case}: {self.statement(2)} {rng.choice(['break;', ''])}"
                    for case in range(6)) + "}"),
            ]
        return rng.choices([c for _, c in choices], [w for w, _ in choices])[0]()

    def text(self):
        typed = [f"{self.rng.choice(TYPES)} {name}" for name in self.names]
        lines = [f"OPAQUE u64 f{self.index}({', '.join(typed[:self.arguments])}) {{"]
        lines += [f"{v} = memory[{i}];" for i, v in enumerate(typed[self.arguments:])]
        if self.has_array:
            lines.append("u64 array[2], *p = memory;")
        lines += [self.statement(0) for _ in range(self.rng.randint(1, 4))]
        lines.append(f"return {self.value()} + {self.value()}; }}")
        return "\n  ".join(lines).replace("p = keep(array);",
                                          "{ array[0] = v0; p = keep(array); }")


def main():
    rng = random.Random(int(sys.argv[1]))
    functions = [Function(rng, i) for i in range(int(sys.argv[2]))]
    print(HEAD)
    for function in functions:
        print(function.text())
    print("int main() { u64 sum = 1; for (int round = 0; round < 6; round++) {")
    for f in functions:
        arguments = ", ".join(f"sum >> {3 * i} & (round & 1 ? 3 : ~0ul)"
                              for i in range(f.arguments))
        print(f"  try {{ sum = mix(sum + f{f.index}({arguments})); }}"
              " catch (u64 x) { sum += x; }")
    print('  } printf("%lx\\n", sum + mine); }')


main()
