"""Writes perf.data and tmp/perf-1.map, with names that a format could mistake for its own."""
import os

from perfdata import Recording

# Each parameter of this C++ function holds the one before it twice.
DOUBLING = b"_Z1f1AIiE" + b"".join(b"S_IS%c_S%c_E" % (digit, digit)
                                   for digit in b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
NAMES = [b"main", b"</script><script>window.hacked=1</script>", b"<img src=x onerror=hacked=1>",
         b"<!--<script>", b"a;b 12", b'"quote\\', b"\x1b[31m\xff\r.", b"{{profile}}",
         "größe".encode(), b"operator[](int)", DOUBLING]
os.makedirs("tmp", exist_ok=True)
with open("tmp/perf-1.map", "wb") as names:
    for index, name in enumerate(NAMES, 1):
        names.write(b"%x 100 %s\n" % (index << 8, name))
with Recording("perf.data") as r:
    r.comm("t;\n<b>")
    for index in range(2, len(NAMES) + 1):
        r.sample(index << 8, 0x101, count=20 - index)
