#!/usr/bin/python3
"""Measures how many of the callers that perf skips fpchain report restores, and how many wrongly.

It builds the cost benchmark's programs, and judges by the exact walker on the same samples. As
in that benchmark, the shares are of the samples in a program's own code.
The fpchain that reports is the one on the path.
"""
import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path

from builds import Builder
from commands import CLANG, HERE, ROOT, run
from programs import PROGRAMS
from variants import VARIANTS
from walks import Judged, judge

COLUMNS = ("program", "frames", "samples", "lost", "still lost", "restored", "wrong", "false gaps")


def row(name: str, frames: str, samples: list[Judged]) -> tuple[object, ...]:
    counts: Counter[str] = Counter()
    for sample in samples:
        counts.update({sample.before: sample.count, sample.change: sample.count,
                       "all": sample.count})
    left = sum(s.count for s in samples if s.before == "lost" and s.change != "restored")
    return (name, frames, counts["all"], f"{counts['lost'] / counts['all']:.1%}",
            f"{left / counts['all']:.1%}", counts["restored"], counts["wrong"],
            counts["false gap"])


def main() -> None:
    real = {program.name: program for program in PROGRAMS if program.is_real}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=real, default=list(real))
    parser.add_argument("--fpchain", type=Path, default=ROOT / "build", metavar="PREFIX",
                        help="the fpchain that compiles and walks")
    parser.add_argument("--samples", type=int, default=10_000, help="at least, for each row")
    parser.add_argument("--list", action="store_true", help="print the stacks that stay wrong")
    options = parser.parse_args()
    prefix = options.fpchain.resolve()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fpchain"
    builder = Builder(Path(os.environ.get("FPCHAIN_CACHE") or cache) / "cost", prefix)

    print(*COLUMNS, sep=" | ")
    with tempfile.TemporaryDirectory() as scratch:
        probe, walks = Path(scratch, "both-walks.so"), Path(scratch, "walks")
        run([CLANG, "-O2", "-shared", "-fPIC", HERE / "probes/both-walks.c", "-o", probe,
             f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lfpchain"])
        for name in options.programs:
            for variant in (v for v in VARIANTS if v.name in ("all", "calls")):
                build = builder.build(real[name], variant)
                samples: list[Judged] = []
                while sum(sample.count for sample in samples) < options.samples:
                    build.run(real[name].timed_size * 100,
                              ["env", f"LD_PRELOAD={probe}", f"BOTH_WALKS={walks}"])
                    own = [s for s in judge(walks) if build.folder in Path(s.leaf_file).parents]
                    if not own:
                        raise SystemExit(f"no sample of {name} reaches main")
                    samples += own
                print(*row(name, variant.name, samples), sep=" | ", flush=True)
                left: Counter[str] = Counter()
                for s in samples:
                    if options.list and s.mended != s.exact:
                        left[f"{s.before}, {s.change}: {' < '.join(s.exact[:-4:-1])}"] += s.count
                for text, count in left.most_common(10):
                    print(f"  {count} {text}")


if __name__ == "__main__":
    main()
