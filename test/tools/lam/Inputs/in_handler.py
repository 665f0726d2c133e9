"""Reads folded stacks of handler.lam. The frames that the raise left must be gone."""
import sys

EXACT = ";main;lam_enter;handler.main;handler.guarded;handler.spin"
# What perf sees in spin's prologue and epilogue, which each of its tail calls runs.
UNLINKED = ";main;lam_enter;handler.main;handler.spin"
exact = total = 0
for line in sys.stdin:
    stack, count = line.rsplit(" ", 1)
    if stack.endswith(";handler.spin"):
        assert stack.endswith((EXACT, UNLINKED)), stack
        total += int(count)
        exact += int(count) * stack.endswith(EXACT)
print(f"{exact} of {total} samples in the handler are exact")
assert total >= 20 and exact > total / 2
