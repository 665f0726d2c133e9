"""usage: damage.py COUNT SEED FILE...

Checks COUNT damaged copies of the files. fpchain check may say anything of them, but it must end
by itself, with a report of each and at most one line of error for each.
"""
import json
import os
import random
import subprocess
import sys
import tempfile

BATCH = 100
WORDS = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\x80", b"\1\0\0\0"]


def damaged(original):
    data = bytearray(original)
    if random.random() < 0.05:
        return data[:random.randrange(len(data))]
    for _ in range(random.choice((1, 2, 8, 64))):
        # Zeros are mostly padding, so damage lands near bytes that mean something.
        at = next((at for at in random.choices(range(len(data)), k=50) if data[at]), 0)
        new = random.choice([random.randbytes(1), random.randbytes(4), random.choice(WORDS)])
        at = max(0, min(at + random.randrange(-4, 8), len(data) - len(new)))
        data[at:at + len(new)] = new
    return data


def survives(paths):
    run = subprocess.run(["fpchain", "check", "--json", *paths], capture_output=True, timeout=300)
    return (run.returncode in (0, 1, 2) and run.stdout != b""
            and len(json.loads(run.stdout)["files"]) == len(paths)
            and all(line.startswith(b"fpchain: error: ") for line in run.stderr.splitlines()))


def main():
    count, seed, *sources = sys.argv[1:]
    random.seed(seed)
    originals = []
    for source in sources:
        with open(source, "rb") as file:
            originals.append(file.read())
    for first in range(0, int(count), BATCH):
        with tempfile.TemporaryDirectory() as folder:
            paths = [f"{folder}/{n}" for n in range(first, min(first + BATCH, int(count)))]
            for path in paths:
                with open(path, "wb") as file:
                    file.write(damaged(random.choice(originals)))
            if not survives(paths):
                culprit = next((path for path in paths if not survives([path])), paths[0])
                kept = f"{sources[0]}.damaged"
                with open(culprit, "rb") as file, open(kept, "wb") as copy:
                    copy.write(file.read())
                return f"fpchain check fails on copy {os.path.basename(culprit)}, kept as {kept}"
    return None


sys.exit(main())
