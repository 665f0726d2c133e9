"""usage: expect.py PROFILE CLAIM...

Checks claims about a profile. Each is a Python expression over the methods of
Profile. The stacks and names are those that the real `perf script` prints.
"""
import collections
import struct
import subprocess
import sys

Sample = collections.namedtuple("Sample", "thread ms stack misc")
IN_KERNEL, CUT, WHOLE = 0x100, 0x400, 0x800
SAMPLE, LOST_SAMPLES = 9, 13


def records(path):
    with open(path, "rb") as file:
        data = file.read()
    at, size = struct.unpack_from("<QQ", data, 40)
    end = at + size
    while at < end:
        kind, misc, length = struct.unpack_from("<IHH", data, at)
        yield kind, misc, data[at + 8:at + length]
        at += length


def perf_script(path):
    command = ["perf", "script", "-i", path, "-F", "comm,period,ip,sym", "--no-inline",
               "--max-stack", "10000"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    for block in filter(str.strip, output.split("\n\n")):
        head, *frames = block.strip().split("\n")
        thread, period = head.rsplit(None, 1)
        yield thread, int(period) / 1e6, [frame.split(None, 1)[1] for frame in frames]


class Profile:
    """A selection is function names, innermost first, that follow each other in a stack.
    `...` stands for any number of frames.
    """

    def __init__(self, path):
        found = list(records(path))
        flags = [misc for kind, misc, _ in found if kind == SAMPLE]
        self.samples = [Sample(*seen, misc)
                        for seen, misc in zip(perf_script(path), flags, strict=True)]
        self.lost = sum(struct.unpack_from("<Q", body)[0]
                        for kind, _, body in found if kind == LOST_SAMPLES)

    def select(self, names="", thread=None, flag=0):
        def matches(stack):
            text, at = " " + " ".join(stack) + " ", 0
            for part in filter(str.strip, names.split("...")):
                at = text.find(f" {part.strip()} ", at) + 1
                if not at:
                    return False
            return True
        return [s for s in self.samples
                if thread in (None, s.thread) and s.misc & flag == flag and matches(s.stack)]

    def count(self, names="", **how):
        return len(self.select(names, **how))

    def ms(self, names="", **how):
        return sum(s.ms for s in self.select(names, **how))

    def share(self, names, of=""):
        return self.ms(names) / self.ms(of)

    def whole(self, names=""):
        return self.count(names, flag=WHOLE) / self.count(names)

    def cut(self, names=""):
        return self.count(names, flag=CUT) / self.count(names)

    def kernel_ms(self, names=""):
        return self.ms(names, flag=IN_KERNEL)

    def depth(self, names=""):
        return max(len(s.stack) for s in self.select(names))

    def dropped(self):
        return self.lost


def near(got, want, tolerance=0.25):
    return abs(got - want) <= tolerance * want


def main():
    profile = Profile(sys.argv[1])
    scope = {name: getattr(profile, name) for name in dir(profile)} | {"near": near}
    failed = [claim for claim in sys.argv[2:] if not eval(claim, scope)]
    for claim in failed:
        print(f"{sys.argv[1]}: false: {claim}", file=sys.stderr)
    if failed:
        stacks = collections.Counter()
        for s in profile.samples:
            stacks[s.thread, hex(s.misc), " ".join(s.stack[:12])] += s.ms
        for key, ms in stacks.most_common(20):
            print(f"{ms:8.1f} ms", *key, file=sys.stderr)
        print(f"{len(profile.samples)} samples, {profile.lost} dropped", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
