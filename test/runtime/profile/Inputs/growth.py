"""usage: growth.py PROFILE CPU_MS

Checks a profile of deep stacks against the limit on growth, without perf, which
would take long over it.
"""
import os
import struct
import sys

from expect import LOST_SAMPLES, SAMPLE, near, records

weights, dropped = [], 0
for kind, _, body in records(sys.argv[1]):
    if kind == SAMPLE:
        weights.append(struct.unpack_from("<Q", body, 24)[0] / 1e6)
    elif kind == LOST_SAMPLES:
        dropped += struct.unpack_from("<Q", body)[0]
size, spent = os.path.getsize(sys.argv[1]), float(sys.argv[2])
print(f"{size} bytes, {len(weights)} samples for {sum(weights)} of {spent} ms, {dropped} dropped")
assert size < (33 << 20) + 4096 * (len(weights) + dropped)
assert near(len(weights) + dropped, spent * int(os.environ["FPCHAIN_HZ"]) / 1000)
# The samples that were kept stand for those that were not.
assert dropped > 0 and sum(weights) > 1.5 * len(weights) * min(weights)
