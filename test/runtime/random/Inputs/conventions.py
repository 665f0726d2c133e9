"""Crosses calling conventions, signatures, kinds of call, modes and -O levels.

Each program checks its values and its chain, and then runs again under the
single-step oracle. A seed always gives the same program and the same flags.
"""
import functools
import importlib
import itertools
import os
import shutil
import sys

import campaign
import convention_program
from campaign import Failure, run

lit_support = importlib.import_module("lit_support")
TARGETS = lit_support.TARGETS

BATCH = 20  # programs that share their flags, a module and a process
LLC_FLAGS = {
    "x64": ["-mtriple=x86_64-linux-gnu"],
    "i386": ["-mtriple=i686-linux-gnu", "-mattr=+sse2"],
    "a64": ["-mtriple=aarch64-linux-gnu"],
    "arm": ["-mtriple=armv7a-linux-gnueabihf", "-mattr=+neon"],
    "thumb": ["-mtriple=thumbv7a-linux-gnueabihf", "-mattr=+neon"],
}
A64_HARDENING = ' "sign-return-address"="all" "branch-target-enforcement"'
DEMANDS = {"all": ["plain=linked"], "calls": ["plain=unbroken"], "reserve": []}


class Runner:
    def __init__(self, options, variant):
        self.options, self.variant = options, variant
        self.target = TARGETS[variant.target]
        self.layout = [f"-fpchain-arm-record={variant.layout}"] if variant.layout else []
        self.oracle = lit_support.build_oracle("clang-22", options.build, variant.target)
        self.stepper = lit_support.build_stepper("clang-22", options.build)
        self.main = os.path.join(options.work, variant.name + "-main.o")
        run(["clang++-22", *self.target.flags, "-O1", "-fPIC", "-c", "-I" + campaign.ORACLE,
             "-fpass-plugin=" + options.plugin, *(f"-mllvm={flag}" for flag in self.layout),
             os.path.join(campaign.HERE, "convention_main.cpp"), "-o", self.main])

    def compile(self, text, stem, flags):
        with open(stem + ".ll", "w") as file:
            file.write(text)
        run(["llc-22", "-load-pass-plugin=" + self.options.plugin, "-verify-machineinstrs",
             *LLC_FLAGS[self.variant.target], *self.layout, *flags, "-filetype=obj",
             stem + ".ll", "-o", stem + ".o"])
        return stem + ".o"

    def check(self, seeds):
        """Raises Failure, and then leaves the files in place."""
        batch = seeds[0] // BATCH
        mode = campaign.MODES[batch % 3]
        flags = [f"-fpchain-frames={mode}", "-O" + "2031"[batch % 4]]
        # i386 needs ebx for its PLT, and ghccc passes an argument there.
        pic = batch % 5 < 2 and self.variant.target != "i386"
        attributes = A64_HARDENING if self.variant.target == "a64" and batch % 7 < 2 else ""
        programs = [convention_program.Program(seed, self.variant.target, mode, attributes)
                    for seed in seeds]
        main, library = convention_program.modules(programs)

        folder = os.path.join(self.options.work, f"{self.variant.name}-{seeds[0]}-{len(seeds)}")
        os.makedirs(folder, exist_ok=True)
        # A stack map holds absolute addresses.
        link = ["clang++-22", *self.target.flags, "-fuse-ld=lld", "-Wl,-z,lazy,-z,notext"]
        try:
            inputs = [self.compile(main, folder + "/main",
                                   flags + ["-relocation-model=" + ("pic" if pic else "static")])]
            if library:
                code = self.compile(library, folder + "/library", flags + ["-relocation-model=pic"])
                inputs.append(folder + "/library.so")
                run(link + ["-shared", code, "-o", inputs[-1]])
            program = folder + "/program"
            run(link + ["-pie" if pic else "-no-pie", *inputs, self.main, self.oracle,
                        "-o", program])
            run(self.target.runner + [program], cpu_seconds=10)
            # HiPE tests for room on the stack before it links.
            late = [f"--links-late=p{p.seed}_{role}" for p in programs
                    if p.convention.name == "cc 11" for role in ("first", "second")]
            run([sys.executable, "-B", campaign.ORACLE + "/run.py", "--stepper=" + self.stepper,
                 *DEMANDS[mode], "tables=exact", *late, "--", program, "stepping"])
        except Failure as failure:
            raise Failure(f"{programs[0]}, {' '.join(flags)}\n{failure}") from None
        shutil.rmtree(folder)

    def failures(self, seeds):
        """Halves a failing batch until each reproducer is one program."""
        try:
            self.check(seeds)
            return []
        except Failure as failure:
            if len(seeds) == 1:
                return [failure]
            half = len(seeds) // 2
            return self.failures(seeds[:half]) + self.failures(seeds[half:]) or [failure]


def main():
    options = campaign.parse_options(__doc__, "conventions")
    seeds = range(options.first, options.first + options.count)

    def jobs_of(variant):
        runner = Runner(options, variant)
        return [functools.partial(runner.failures, list(batch))
                for _, batch in itertools.groupby(seeds, lambda seed: seed // BATCH)]

    campaign.finish(options, jobs_of)


if __name__ == "__main__":
    main()
