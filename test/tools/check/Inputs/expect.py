"""usage: expect.py SOURCE [OPTION...] BINARY

Compares the report on a binary with the comments in its assembly source:

    function NAME    // VERDICT
    INSTRUCTION      // -> PROBLEM

Every function needs a verdict, and the findings must be exactly those that are marked. They are
matched by the source line that the report gives, so assemble with -g.
"""
import re
import sys

from checker import functions_of

source, *options, binary = sys.argv[1:]
wanted, found = set(), set()
with open(source) as file:
    for number, line in enumerate(file, 1):
        if match := re.match(r"function (\S+) +// (\w+)", line):
            name = match[1]
            wanted.add((name, 0, match[2]))
        elif match := re.search(r"// -> ([a-z-]+)", line):
            wanted.add((name, number, match[1]))
for function in functions_of(binary, *options):
    name = function["name"] or hex(function["address"])
    found.add((name, 0, function["verdict"]))
    found |= {(name, f["line"] or -1, f["problem"]) for f in function["findings"]}
for label, rows in (("missing", wanted - found), ("unexpected", found - wanted)):
    for name, number, what in sorted(rows):
        print(f"{source}:{number}: {label}: {name} {what}")
sys.exit(not wanted or wanted != found)
