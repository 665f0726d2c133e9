"""Run by gdb on debugger.c. Prints all that it shows of some variables."""
import gdb

WATCHED = {"on_stack": ["triple"], "freed": ["array[0]"], "raised": ["array[1]"],
           "copied": ["kept"]}
IN_CALLERS = {"late_copy": ["wide", "narrow"], "sunk_save": ["first"]}
RED_ZONE_BYTES = 128


def quietly(command):
    return gdb.execute(command, to_string=True)


def shown(expression):
    try:
        return str(gdb.parse_and_eval(expression))
    except gdb.error as error:
        return "<optimized out>" if "optimized out" in str(error) else str(error)


def values_in(function, expression):
    """Steps both calls of the function, as if a signal came after each instruction."""
    quietly(f"break {function}")
    quietly("run")
    values = set()
    for call in range(2):
        # Before it is filled, an array holds anything.
        is_set = not expression.startswith("array")
        while gdb.selected_frame().name() == function:
            instruction = quietly("x/i $pc")
            # Ahead of a plain prologue and after its epilogue, LLVM's own are wrong too.
            if is_set and "ret" not in instruction:
                values.add(shown(expression))
            is_set |= "<get>" in instruction
            quietly("nexti")
            free = int(gdb.parse_and_eval("$sp")) - RED_ZONE_BYTES - 1024
            gdb.selected_inferior().write_memory(free, b"\xa5" * 1024)
        quietly("continue")
    quietly("delete")
    return values


def stops_at_last_line():
    symtab = gdb.lookup_global_symbol("copied").symtab
    with open(symtab.fullname()) as source:
        line = [text.endswith("// the last line\n") for text in source].index(True) + 1
    point = gdb.Breakpoint(f"{symtab.filename}:{line}")
    count = len(point.locations)
    names = set()
    quietly("run")
    while gdb.selected_inferior().pid:
        names |= {text.split()[0] for text in quietly("info locals").splitlines()}
        quietly("continue")
    return [f"the last line has {count} locations and {point.hit_count} hits",
            "locals there: " + " ".join(sorted(names))]


def seen_from_callee():
    quietly("delete")
    quietly("break scramble")
    quietly("run")
    lines = []
    for caller, names in IN_CALLERS.items():
        while "ret" not in quietly("x/i $pc"):
            quietly("stepi")
        quietly("up")
        lines.append(f"from scramble: {caller} has "
                     + ", ".join(f"{name} = {shown(name)}" for name in names))
        quietly("continue")
    return lines


report = [f"{function}: {expression} = " + " | ".join(sorted(values_in(function, expression)))
          for function, expressions in WATCHED.items() for expression in expressions]
print("\n".join(report + stops_at_last_line() + seen_from_callee()))
