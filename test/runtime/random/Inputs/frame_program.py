"""usage: frame_program.py SEED FUNCTIONS

Prints C++ functions for frame_main.cpp to call. They mix the shapes that frames
are sensitive to: early returns, cold and hot calls, loops, jump tables, computed
gotos, values of each width that live across calls, locals whose address escapes,
stack arguments, tail calls through local and global tables, paths that throw or
never end while short of registers, handlers and destructors.
"""
import random
import sys

HEAD = """#include "frame_main.h"
#ifdef __SIZEOF_INT128__
#define HIGH(a, b) (u64)((unsigned __int128)a * b >> 60)
#else
#define HIGH(a, b) ((u64)a * b >> 28)
#endif
using Action = u64 (*)(u64);
static u64 twice(u64 x) { return 2 * x; }
static u64 flip(u64 x) { return ~x; }
static u64 stir(u64 x) { return mix(x) + x; }
Action actions[4] = {twice, flip, stir, twice};
struct Guard {
  u64 value;
  ~Guard() { memory[value & 7] += value; }
};
"""
TYPES = ["u8", "u16", "u32", "u32", "u64", "u64"]


class Function:
    def __init__(self, rng, index, callees):
        """It may call `callees`, none of which calls another generated function."""
        self.rng, self.index, self.callees = rng, index, callees
        self.names = [f"v{i}" for i in range(rng.randint(2, 8))]
        self.arguments = rng.randint(1, len(self.names))
        self.has_array = rng.random() < 0.2
        self.has_table = rng.random() < 0.15
        self.has_real = rng.random() < 0.15

    def value(self):
        rng = self.rng
        a, b = rng.choice(self.names), rng.choice(self.names)
        return rng.choice([
            a, f"((u64){a} + {b})", f"((u64){a} * 3 ^ {b})", f"memory[{a} & 7]",
            f"((u64){a} << ({b} & 7))", f"((u32){a} / (u32)({b} | 1))", f"(u8)({a} >> 8)",
            f"({a} < {b} ? {a} : 7)", f"((u8){a} % (u8)({b} | 1))", f"HIGH({a}, {b})",
        ])

    def values(self, count):
        return ", ".join(self.value() for _ in range(count))

    def condition(self):
        rng = self.rng
        test = rng.choice([f"({self.value()} & {rng.choice([1, 2, 3, 6])})",
                           f"{rng.choice(self.names)} < {rng.choice(self.names)}",
                           f"{rng.choice(self.names)} == 0"])
        return rng.choice([test, f"__builtin_expect(!!({test}), {rng.randint(0, 1)})"])

    def call(self):
        kind = self.rng.random()
        if kind < 0.1:
            return f"many({self.values(8)})"
        if kind < 0.2:
            return f"actions[{self.value()} & 3]({self.value()})"
        if kind < 0.4 and self.callees:
            callee = self.rng.choice(self.callees)
            return f"f{callee.index}({self.values(callee.arguments)})"
        return f"mix({self.value()})"

    def dead_end(self):
        """Independent products, which a scheduler would like more registers for."""
        rng = self.rng
        kept = [rng.choice(self.names) for _ in range(6)]
        products = " ".join(f"memory[{4 + i}] = memory[{i}] * {kept[i]} * k;"
                            for i in range(rng.randint(2, 4)))
        end = rng.choice([f"fail({', '.join(kept)});", f"for (;;) fail_soon({kept[0]});"])
        return (f"if (__builtin_expect(({self.value()} & 7) == 1, 0)) "
                f"{{ u64 k = memory[0] * memory[1]; {products} {end} }}")

    def computed_goto(self, name):
        label = f"at{self.rng.getrandbits(32)}"
        return (f"{{ void *to[] = {{&&{label}a, &&{label}b}}; goto *to[{self.value()} & 1]; "
                f"{label}a: {name} += {self.call()}; {label}b:; }}")

    def block(self, depth):
        return "{ " + " ".join(self.statement(depth) for _ in range(self.rng.randint(1, 3))) + " }"

    def statement(self, depth):
        rng = self.rng
        name = rng.choice(self.names)
        fill = "{ table[0] = flip; table[1] = stir; t = table; }"
        choices = [
            (5, lambda: f"{name} += {self.value()};"),
            (1, lambda: f"memory[{name} & 7] ^= {self.value()};"),
            (3, lambda: f"if ({self.condition()}) return {self.value()};"),
            (4, lambda: f"if ({self.condition()}) {name} ^= {self.call()};"),
            (1, lambda: f"if ({self.condition()}) return {self.call()};"),
            (2 * depth, lambda: f"{name} += {self.call()};"),
            (0.2, lambda: f"if (({self.value()} & 15) == 5) fail({name});"),
            (0.1, lambda: f"if (({name} & 15) == 6) fail(1);"),
            (0.8, self.dead_end),
            (0.1, lambda: f"mine += {name};"),
            (2 * self.has_array,
             lambda: f"if ({self.condition()}) {{ array[0] = v0; p = keep(array); }}"),
            (2 * self.has_array, lambda: f"{name} += p[0]; p[1] = {self.value()};"),
            (5 * self.has_table, lambda: f"if ({self.condition()}) {fill}"),
            (3 * self.has_table, lambda: f"if (t != actions) return table[{name} & 1](v0);"),
            (3 * self.has_real, lambda: f"real += (u16){self.value()};"),
        ]
        if depth < 2:
            def inner():
                return self.block(depth + 1)
            choices += [
                (3, lambda: f"if ({self.condition()}) {inner()} else {inner()}"),
                (2, lambda: f"if ({self.condition()}) {inner()}"),
                (1, lambda: f"for (u32 i = {name} & 3; i; i--) {inner()}"),
                (0.4, lambda: f"try {inner()} catch (u64 x) {{ {name} += caught(x); }}"),
                (0.3, lambda: f"{{ Guard guard{{{name}}}; {inner()} }}"),
                # Stock LLVM may free the array before its last load, unless a call follows.
                (0.1, lambda: f"{{ u64 room[({name} & 3) + 1]; room[0] = v0; "
                              f"{name} += mix(*keep(room)); }}"),
                (0.7, lambda: f"switch ({name} & 7) {{" + " ".join(
                    f"case {case}: {self.statement(2)} {rng.choice(['break;', ''])}"
                    for case in range(6)) + "}"),
            ]
        return rng.choices([c for _, c in choices], [w for w, _ in choices])[0]()

    def text(self):
        rng = self.rng
        typed = [f"{rng.choice(TYPES)} {name}" for name in self.names]
        # The optimizer may give a static function another convention.
        lines = [f"[[gnu::noinline]] {rng.choice(['static', '[[gnu::weak]]'])} "
                 f"u64 f{self.index}({', '.join(typed[:self.arguments])}) {{"]
        lines += [f"{v} = memory[{i}];" for i, v in enumerate(typed[self.arguments:])]
        result = f"(u64){self.value()} + {self.value()}"
        if self.has_array:
            lines.append("u64 array[2], *p = memory;")
        if self.has_real:
            lines.append("double real = (u8)v0;")
            result += " + (u32)real"
        if self.has_table:
            lines.append(f"Action table[{rng.choice([2, 40, 200])}], *t = actions;")
            result = f"t[v1 & 1]({result})"
        body = [self.statement(0) for _ in range(rng.randint(1, 4))]
        # An indirect goto may neither enter nor leave a scope with cleanups.
        if rng.random() < 0.04:
            body.insert(rng.randrange(len(body)), self.computed_goto(rng.choice(self.names)))
        spread = ", ".join(f"bits >> {3 * i} & mask" for i in range(self.arguments))
        return ("\n  ".join([*lines, *body, f"return {result};"]) + "\n}\n"
                f"static u64 enter{self.index}(u64 bits, u64 mask) "
                f"{{ return f{self.index}({spread}); }}")


def program(seed, count):
    rng = random.Random(seed)
    texts, callees = [HEAD], []
    for index in range(count):
        function = Function(rng, index, callees[-4:] if index % 3 == 2 else [])
        texts.append(function.text())
        if not function.callees:
            callees.append(function)
    entries = ", ".join(f"enter{index}" for index in range(count))
    return "\n".join([*texts, f"const Entry entries[] = {{{entries}}};",
                      f"const unsigned entry_count = {count};\n"])


if __name__ == "__main__":
    print(program(int(sys.argv[1]), int(sys.argv[2])))
