"""Random constants, and function bodies that check values, as LLVM IR text."""
import struct


def constant(rng, type_):
    if type_[0] == "{":
        fields = type_.strip("{}").split(", ")
        return "{" + ", ".join(f"{field} {constant(rng, field)}" for field in fields) + "}"
    if type_[0] == "<":
        count, element = type_.strip("<>").split(" x ")
        lanes = [f"{element} {constant(rng, element)}" for _ in range(int(count))]
        return "<" + ", ".join(lanes) + ">"
    if type_ == "ptr":
        return f"inttoptr (i32 {rng.getrandbits(31)} to ptr)"
    if type_ in ("float", "double"):
        return "0x" + struct.pack(">d", rng.randrange(1, 1 << 20) / 8).hex()
    return str(rng.getrandbits(int(type_[1:]) - 1))


class Body:
    """The text of one function."""

    def __init__(self):
        self.lines = []
        self.count = 0

    def fresh(self):
        self.count += 1
        return f"t{self.count}"

    def do(self, text):
        self.lines.append("  " + text)

    def let(self, text):
        name = "%" + self.fresh()
        self.do(f"{name} = {text}")
        return name

    def label(self, name):
        self.lines.append(name + ":")

    def branch(self, condition):
        """Goes on where the condition holds, and returns the label of the other way."""
        then, otherwise = self.fresh(), self.fresh()
        self.do(f"br i1 {condition}, label %{then}, label %{otherwise}")
        self.label(then)
        return otherwise

    def unless_stepping(self, call):
        stepping = self.let("load volatile i8, ptr @stepping")
        after = self.branch(self.let(f"icmp eq i8 {stepping}, 0"))
        self.do(call)
        self.do(f"br label %{after}")
        self.label(after)

    def differs(self, type_, got, want):
        if type_[0] in "{<":
            count = type_.count(",") + 1 if type_[0] == "{" else int(type_[1])
            element = type_.strip("{<>}").split()[-1]
            take = "extractvalue {} {}, {}" if type_[0] == "{" else "extractelement {} {}, i32 {}"
            return [flag for i in range(count) for flag in self.differs(
                element, *(self.let(take.format(type_, side, i)) for side in (got, want)))]
        compare = "fcmp une" if type_ in ("float", "double") else "icmp ne"
        return [self.let(f"{compare} {type_} {got}, {want}")]

    def expect(self, pairs):
        """Makes no call, so that a function can stay a leaf."""
        wrong = self.let("load volatile i8, ptr @wrong")
        for name, value in pairs:
            for flag in self.differs(value.type, name, value.constant):
                wrong = self.let(f"or i8 {wrong}, {self.let(f'zext i1 {flag} to i8')}")
        self.do(f"store volatile i8 {wrong}, ptr @wrong")
