"""Writes one self-checking program in LLVM IR.

    outer --call--> first --hop--> second --hop--> first ...

`outer` has the C convention and keeps values alive across its call. The other
two have the convention under test. Each checks its chain from a call into C,
and only then its arguments, which must have survived that call.
"""
import collections
import random

from convention_table import CONVENTIONS
from ir_text import Body, constant

Value = collections.namedtuple("Value", "type constant attribute", defaults=[""])

PRELUDE = """\
@wrong = external global i8
@stepping = external global i8
@laps = external global i32
@lap_sp = external global ptr
@hipe_process = external global ptr
declare void @chain_expect(ptr)
declare void @throw_exception()
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)

!hipe.literals = !{!0, !1, !2}
!0 = !{!"P_NSP_LIMIT", i32 0}
!1 = !{!"X86_LEAF_WORDS", i32 24}
!2 = !{!"AMD64_LEAF_WORDS", i32 24}
"""


class Program:
    """`main` and `library` are the program's parts of the executable and the shared object."""

    def __init__(self, seed, target, mode, attributes):
        self.rng = rng = random.Random(f"{seed} {target}")
        self.seed, self.mode, self.attributes = seed, mode, attributes
        self.convention = convention = CONVENTIONS[target][seed % len(CONVENTIONS[target])]
        self.result = self.value(rng.choice(convention.results))

        calls = ["direct", "indirect", "invoke"]
        calls += ["throw"] * convention.unwinds + ["plt"] * convention.binds_lazily
        if target in ("x64", "a64") and self.result.type[0] != "{":
            calls.append("statepoint")
        self.call = rng.choice(calls)
        hops = ["none", "call", "tail"]
        hops += ["musttail", "loop"] * {"sibling": 0, "same": 1, "any": 2}[convention.tail_calls]
        self.hop = rng.choice(hops)
        self.returns_early = rng.random() < 0.12
        self.indirect_hop = rng.random() < 0.3 and convention.jumps_indirectly

        self.arguments = {"first": self.signature()}
        same = self.hop in ("musttail", "loop") and convention.tail_calls == "same"
        self.arguments["second"] = self.forwarded(
            self.arguments["first"] if same else self.signature())

        self.globals = []
        callees = self.callee("first") + ("" if self.hop == "none" else self.callee("second"))
        callees += "".join(self.globals)
        self.globals = []
        self.main = f"; {self}\n" + self.outer() + "".join(self.globals)
        self.library = callees if self.call == "plt" else ""
        self.main += f"declare {self.header('first')}\n" if self.library else callees

    def __str__(self):
        return f"seed {self.seed}: {self.convention.name}, {self.call} call, hop {self.hop}"

    def value(self, type_, attribute=""):
        return Value(type_, "" if type_ == "void" else constant(self.rng, type_), attribute)

    def signature(self):
        values = [self.value(self.rng.choice(types))
                  for types, most in self.convention.arguments
                  for _ in range(self.rng.choice([most, self.rng.randint(0, most),
                                                  self.rng.randint(0, min(most, 4))]))]
        values += [self.value("ptr", attribute) for attribute in self.convention.attributes
                   if self.rng.random() < 0.6]
        self.rng.shuffle(values)
        return [Value(*fixed) for fixed in self.convention.leading] + values

    def forwarded(self, signature):
        """New values for `signature`. Most are those of `first`, so that the hop shuffles."""
        def choose(slot):
            alike = [value for value in self.arguments["first"] if value.type == slot.type]
            value = self.rng.choice(alike + [self.value(slot.type)])
            return value._replace(attribute=slot.attribute)
        # Registers with an attribute are preserved, unless the callee pops.
        pinned = len(self.convention.leading)
        return [slot if i < pinned or (slot.attribute and self.convention.tail_calls != "any")
                else choose(slot) for i, slot in enumerate(signature)]

    def name(self, role):
        # The \01 keeps vectorcall from decorating the symbol.
        return f'@"\\01p{self.seed}_{role}"'

    def header(self, role):
        parameters = ", ".join(f"{value.type} {value.attribute} %a{i}"
                               for i, value in enumerate(self.arguments[role]))
        return f"{self.convention.name} {self.result.type} {self.name(role)}({parameters})"

    def define(self, header, body, suffix=""):
        attributes = self.attributes + self.rng.choice(["", "", " minsize optsize"])
        if self.convention.features:
            attributes += f' "target-features"="{self.convention.features}"'
        return f"define {header} {attributes}{suffix} {{\n" + "\n".join(body.lines) + "\n}\n"

    def constant_global(self, type_, value):
        name = f"@g{self.seed}.{self.rng.getrandbits(48)}"
        self.globals.append(f"{name} = private global {type_} {value}\n")
        return name

    def opaque(self, body, type_, value):
        return body.let(f"load volatile {type_}, ptr {self.constant_global(type_, value)}")

    def expect_chain(self, body, roles):
        names = [role if role == "..." else f"p{self.seed}_{role}" for role in roles]
        # Under `reserve` any frame may be missing, but the chain goes on.
        text = " ".join(names[:1] + ["...", "main"] if self.mode == "reserve"
                        else names + ["run_program", "main"])
        string = self.constant_global(f"[{len(text) + 1} x i8]", f'c"{text}\\00"')
        body.unless_stepping(f"notail call void @chain_expect(ptr {string})")

    def make_frame(self, body):
        """Gives the function locals of some shape. Returns a way to check them."""
        shapes = [[], [], ["i32"], ["[9000 x i32]"], ["i32, align 64"], ["dynamic"]]
        if self.convention.keeps_base_pointer:
            shapes.append(["i32, align 64", "dynamic"])
        cells = []
        for shape in self.rng.choice(shapes):
            if shape == "dynamic":
                shape = f"i32, i32 {self.opaque(body, 'i32', 5)}"
            cell, value = body.let(f"alloca {shape}"), self.value("i32")
            body.do(f"store volatile i32 {value.constant}, ptr {cell}")
            cells.append((cell, value))
        return lambda: [(body.let(f"load volatile i32, ptr {cell}"), value)
                        for cell, value in cells]

    def operands(self, role, available):
        return [f"{value.type} {value.attribute} {available.get(value[:2], value.constant)}"
                for value in self.arguments[role]]

    def emit_call(self, body, how, callee, operands, suffix=""):
        text = (f"{how} {self.convention.name} {self.result.type} "
                f"{callee}({', '.join(operands)}){suffix}")
        return body.do(text) or "" if self.result.type == "void" else body.let(text)

    def count_lap(self, body):
        """Returns the label of the way out of the loop. Each lap must have the same sp."""
        laps = body.let("load volatile i32, ptr @laps")
        body.do(f"store volatile i32 {body.let(f'sub i32 {laps}, 1')}, ptr @laps")
        now, before = body.let("call ptr @llvm.stacksave()"), body.let("load ptr, ptr @lap_sp")
        body.do(f"store ptr {now}, ptr @lap_sp")
        known = body.let(f"icmp ne ptr {before}, null")
        before = body.let(f"select i1 {known}, ptr {before}, ptr {now}")
        body.expect([(now, Value("ptr", before))])
        return body.branch(body.let(f"icmp ne i32 {laps}, 0"))

    def callee(self, role):
        body = Body()
        parameters = [(f"%a{i}", value) for i, value in enumerate(self.arguments[role])]
        if self.returns_early:
            # Shrink-wrapping leaves this path without a prologue.
            slow = body.branch(self.opaque(body, "i1", "true"))
            body.do(f"ret {self.result.type} {self.result.constant}")
            body.label(slow)
        locals_ = list if self.returns_early else self.make_frame(body)
        if self.rng.random() < 0.8:
            between = {"call": ["first"], "tail": ["..."]}.get(self.hop, [])
            self.expect_chain(body, [role] + between * (role == "second") + ["outer"])
        body.expect(parameters + locals_())

        way_out = self.count_lap(body) if (role, self.hop) == ("second", "loop") else None
        if way_out or (role == "first" and self.hop != "none"):
            other = "first" if way_out else "second"
            callee = self.name(other)
            if self.indirect_hop:
                callee = self.opaque(body, "ptr", callee)
            how = {"call": "notail call", "tail": "tail call"}.get(self.hop, "musttail call")
            # One with an attribute comes last, so that it is the one to be passed on.
            available = {value[:2]: name
                         for name, value in sorted(parameters, key=lambda p: p[1].attribute)}
            result = self.emit_call(body, how, callee, self.operands(other, available))
            if self.hop == "call":
                body.expect(parameters + locals_())
            body.do(f"ret {self.result.type} {result}")
            if not way_out:
                return self.define(self.header(role), body)
            body.label(way_out)
        if self.call == "throw":
            body.unless_stepping("notail call void @throw_exception()")
        body.do(f"ret {self.result.type} {self.result.constant}")
        return self.define(self.header(role), body)

    def statepoint(self, body, operands):
        types = ", ".join(value.type for value in self.arguments["first"])
        head = ["i64 0", "i32 0",
                f"ptr elementtype({self.result.type} ({types})) {self.name('first')}",
                f"i32 {len(operands)}", "i32 0"]
        token = body.let(
            f"call {self.convention.name} token (i64, i32, ptr, i32, i32, ...) "
            f"@llvm.experimental.gc.statepoint.p0({', '.join(head + operands)}, i32 0, i32 0)")
        if self.result.type == "void":
            return ""
        return body.let(f"call {self.result.type} @llvm.experimental.gc.result(token {token})")

    def outer(self):
        body = Body()
        locals_ = self.make_frame(body)
        kept = [self.value(self.rng.choice(["i32", "ptr", "double"]))
                for _ in range(self.rng.randint(0, 14))]
        live = [(self.opaque(body, value.type, value.constant), value) for value in kept]
        operands = self.operands("first", {
            value[:2]: self.opaque(body, value.type, value.constant)
            for value in self.arguments["first"] if self.rng.random() < 0.5})

        def check_and_return(pairs):
            # Values that are needed at once are reloaded in the block of the call.
            checks = [lambda: self.expect_chain(body, ["outer"]),
                      lambda: body.expect(pairs + live + locals_())]
            for check in self.rng.sample(checks, 2):
                check()
            body.do("ret void")

        callee, suffix = self.name("first"), ""
        if self.call == "indirect":
            callee = self.opaque(body, "ptr", callee)
        if self.call == "statepoint":
            result, suffix = self.statepoint(body, operands), ' gc "statepoint-example"'
        elif self.call in ("invoke", "throw"):
            suffix = " personality ptr @__gxx_personality_v0"
            result = self.emit_call(body, "invoke", callee, operands,
                                    " to label %returned unwind label %pad")
            body.label("pad")
            thrown = body.let("landingpad {ptr, i32} catch ptr null")
            exception = body.let(f"extractvalue {{ptr, i32}} {thrown}, 0")
            body.let(f"call ptr @__cxa_begin_catch(ptr {exception})")
            body.do("call void @__cxa_end_catch()")
            check_and_return([])
            body.label("returned")
        else:
            result = self.emit_call(body, "notail call", callee, operands)
        check_and_return([(result, self.result)] if result else [])
        return self.define(f"void {self.name('outer')}()", body, suffix)


def modules(programs):
    """Returns the text of the executable, and that of the shared object or None."""
    entries = [f"{{i32, ptr}} {{i32 {p.seed}, ptr {p.name('outer')}}}" for p in programs]
    entries.append("{i32, ptr} zeroinitializer")
    table = f"@programs = global [{len(entries)} x {{i32, ptr}}] [{', '.join(entries)}]\n"
    library = "".join(program.library for program in programs)
    return (PRELUDE + table + "\n".join(program.main for program in programs),
            PRELUDE + library if library else None)
