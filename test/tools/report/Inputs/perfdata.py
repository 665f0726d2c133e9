"""Writes perf.data files with exactly the records that a test needs."""
import re
import struct
import subprocess

KERNEL, USER = 2**64 - 128, 2**64 - 512
IP, TID, TIME, CALLCHAIN, PERIOD = 1, 2, 4, 0x20, 0x100
FREQ, SAMPLE_ID_ALL = 1 << 10, 1 << 18
# The sampler's marks, from runtime/formats/PerfData.h.
IN_KERNEL, BROKEN, CUT, WHOLE = 1 << 8, 1 << 9, 1 << 10, 1 << 11


def padded(text):
    data = text if isinstance(text, bytes) else text.encode()
    return data + bytes(8 - len(data) % 8)


class Elf:
    """A real file, as if it were loaded at `base`."""

    def __init__(self, path, base=0x10000000):
        self.path, self.base = path, base
        text = subprocess.check_output(["llvm-readelf", "-lns", "-W", path], text=True)
        found = re.search(r"Build ID: (\w+)", text)
        self.build_id = bytes.fromhex(found[1]) if found else b""
        self.offset, self.address, self.size = (
            int(field, 16)
            for field in re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", text).groups())
        self.symbols = {
            name: (base + (int(value, 16)), int(size))
            for value, size, name in re.findall(r": (\w+) +(\d+) FUNC +\w+ +\w+ +\d+ ([^@\s]+)",
                                                text)}

    def pc(self, name):
        return self.symbols[name][0] & ~1

    def end(self, name):
        """The return address of a call that ends the function, with any Thumb bit."""
        return sum(self.symbols[name])

    def after_call(self, name):
        """The return address of the function's first call, for the end of a broken stack."""
        code = subprocess.check_output(
            ["llvm-objdump", f"--disassemble-symbols={name}", self.path], text=True)
        return self.base + int(re.search(r"\t(?:call|bl).*\n +(\w+):", code)[1], 16)


class Recording:
    def __init__(self, path, from_sampler=False):
        self.file = open(path, "wb")
        self.time = 0
        self.attr = struct.pack("<IIQQQQQ", 1, 128, 0, 1000, IP | TID | TIME | CALLCHAIN | PERIOD,
                                0, FREQ | SAMPLE_ID_ALL).ljust(128 + 16, b"\0")
        stamp = b"fpchain\1".ljust(32, b"\0") if from_sampler else b""
        self.data_at = self.file.write(bytes(104) + self.attr + stamp)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        size = self.file.tell() - self.data_at
        self.file.seek(0)
        self.file.write(struct.pack("<8s6Q", b"PERFILE2", 104, len(self.attr), 104, len(self.attr),
                                    self.data_at, size))
        self.file.close()

    def record(self, kind, body=b"", misc=0):
        self.file.write(struct.pack("<IHH", kind, misc, 8 + len(body)) + body)

    def tick(self):
        self.time += 1000
        return self.time

    def side(self, kind, pid, body, misc=2):
        self.record(kind, body + struct.pack("<iiQ", pid, pid, self.tick()), misc)

    def comm(self, name, pid=1, tid=None, execs=False):
        self.side(3, pid, struct.pack("<ii", pid, tid or pid) + padded(name), execs << 13)

    def fork(self, parent, pid, tid=None):
        self.side(7, pid, struct.pack("<iiiiQ", pid, parent, tid or pid, parent, self.time))

    def mmap(self, path, start, size, offset=0, build_id=b"", pid=1, misc=2):
        body = struct.pack("<iiQQQI20sII", pid, pid, start, size, offset, len(build_id), build_id,
                           5, 2)
        self.side(10, pid, body + padded(path), misc | bool(build_id) << 14)

    def load(self, elf, pid=1, path=None):
        self.mmap(path or elf.path, elf.base + elf.address, elf.size, elf.offset, elf.build_id, pid)

    def lost(self, count):
        self.side(13, 1, struct.pack("<Q", count))

    def finish_round(self):
        self.record(68)

    def sample(self, *chain, pid=1, tid=None, count=1, period=1000000, marks=0):
        """The chain is innermost first, and a user's unless it begins with KERNEL."""
        chain = chain if chain[0] == KERNEL else (USER, *chain)
        for _ in range(count):
            self.record(9, struct.pack(f"<QiiQQQ{len(chain)}Q", chain[1], pid, tid or pid,
                                       self.tick(), period, len(chain), *chain), 2 | marks)


def words(*values):
    return b"".join(struct.pack("<Q", value % 2**64) for value in values)


class Pipe(Recording):
    """A file in perf's piped form, for events with attributes of a test's choosing."""

    def __init__(self, path):
        self.file = open(path, "wb")
        self.file.write(b"PERFILE2" + words(16))
        self.time = 0

    def __exit__(self, *_):
        self.file.close()

    def event(self, fields, config=0, ident=1, read_format=0, flags=0, branches=0, registers=0):
        attr = struct.pack("<II", 1, 128) + words(config, 10**6, fields, read_format, flags, 0, 0,
                                                  0, branches, registers)
        self.record(64, attr.ljust(128, b"\0") + words(ident))
