"""Compares the CFA's offset and the slots of each row with llvm-dwarfdump's."""
import re
import sys

ours = {}
for line in open(sys.argv[1]):
    begin, end, cfa, *slots = map(int, line.split())
    ours[begin] = (cfa, sorted(slots))

theirs = {}
for line in sys.stdin:
    if fde := re.search(r" FDE .*\.\.\.(\w+)", line):
        end = int(fde[1], 16)
    row = re.match(r"  0x(\w+): CFA=(?:\w+(?:\+(\d+))?(?::|$))?", line)
    if row and int(row[1], 16) < end:
        # LLVM alone keeps the vector registers that no call preserves.
        slots = re.findall(r"\b(?!B[0-7]=|XMM)\w+=\[CFA([-+]\d+)?\]", line)
        theirs[int(row[1], 16)] = (int(row[2] or 0), sorted(int(s or 0) for s in slots))

wrong = [(hex(at), ours.get(at), theirs.get(at))
         for at in ours.keys() | theirs.keys() if ours.get(at) != theirs.get(at)]
assert len(ours) > 1000 and not wrong, (len(ours), len(wrong), wrong[:10])
