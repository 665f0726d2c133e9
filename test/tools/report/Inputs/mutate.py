"""usage: mutate.py COUNT SEED-FILE...
Damages the files at random, and checks that fpchain report ends in good order.
scripts/fuzz-report searches much further, guided by coverage."""
import random
import resource
import subprocess
import sys

random.seed(0)
seeds = [open(path, "rb").read() for path in sys.argv[2:]]
statuses = set()
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
for index in range(int(sys.argv[1])):
    data = bytearray(seeds[index % len(seeds)])
    for _ in range(random.choice([1, 3, 30])):
        at = random.randrange(random.choice([256, len(data), len(data)]))
        patch = random.choice([b"\0", b"\xff", random.randbytes(1)]) * random.choice([1, 2, 8])
        data[at:at + len(patch)] = patch
    if random.random() < 0.2:
        del data[random.randrange(len(data)):]
    with open("mutant.data", "wb") as mutant:
        mutant.write(data)
    kind = random.choice(["text", "folded", "pprof", "html"])
    run = subprocess.run(["fpchain", "report", "mutant.data", "--no-inlines", "--format", kind],
                         capture_output=True, timeout=120)
    assert run.returncode in (0, 2), (index, kind, run.returncode, run.stderr)
    assert run.stderr.count(b"fpchain: error: ") == bool(run.returncode), run.stderr
    assert all(line.startswith(b"fpchain: ") for line in run.stderr.splitlines()), run.stderr
    statuses.add(run.returncode)
assert statuses == {0, 2}
