"""Reads folded stacks of handler.lam. The frames that the raise left must be gone."""
import sys

WANTED = ";main;lam_enter;handler.main;handler.guarded;handler.spin"
right = total = 0
for line in sys.stdin:
    stack, count = line.rsplit(" ", 1)
    if stack.endswith(";handler.spin"):
        total += int(count)
        right += int(count) * stack.endswith(WANTED)
print(f"{right} of {total} samples in the handler have the right stack")
assert total >= 20 and right >= 0.99 * total
