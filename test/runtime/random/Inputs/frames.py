"""Checks that generated functions compute what they do with stock clang.

A seed gives a program and its flags: a mode, a processor, hardening, LTO and a
profile. Some calls of each function run with a signal after every instruction.
"""
import functools
import importlib
import os
import random
import shutil

import campaign
import frame_program
from campaign import Failure, run

lit_support = importlib.import_module("lit_support")
TARGETS = lit_support.TARGETS


def tunes(names):
    return [f"-mtune={name}" for name in names.split()]


# Each flag comes from one list. The first several processors schedule after allocation.
X86_PROCESSORS = tunes("znver1 znver3 znver5 btver2 bdver2 slm goldmont tremont atom "
                       "generic skylake alderlake")
X86_HARDENING = ["-fcf-protection=full", "-mretpoline", "-fsanitize=kcfi",
                 "-fstack-clash-protection", "-fzero-call-used-regs=used-gpr", "-mharden-sls=all"]
ARM_CHOICES = [
    ["", "-mcpu=cortex-a8", "-mcpu=cortex-a9", "-mcpu=cortex-a15", "-march=armv8-a"],
    ["", "-mharden-sls=all", "-mframe-chain=aapcs"]]
CHOICES = {
    "x64": [X86_PROCESSORS, ["", "", "-march=core2", "-march=x86-64-v2", "-march=x86-64-v3"],
            ["", "", "", "", "-mspeculative-load-hardening", *X86_HARDENING]],
    "i386": [X86_PROCESSORS, ["", "-march=pentium4", "-march=nehalem"], ["", "", *X86_HARDENING]],
    "a64": [tunes("generic cortex-a53 cortex-a57 cortex-a76 neoverse-v2 apple-m1 falkor"),
            ["", "-march=armv8.5-a", "-march=armv9-a"],
            ["", "-mbranch-protection=standard", "-mbranch-protection=pac-ret+leaf",
             "-mharden-sls=all", "-fsanitize=kcfi", "-fstack-clash-protection",
             "-fzero-call-used-regs=used-gpr", "-mspeculative-load-hardening"],
            ["", "", "-moutline"]],
    "arm": ARM_CHOICES, "thumb": ARM_CHOICES,
}
COMMON_CHOICES = [
    ["-O2", "-O2", "-O2", "-O2", "-O3", "-O3", "-O1", "-Os", "-Os", "-Oz", "-Oz"],
    ["", "", "", "-fstack-protector-strong", "-ftrivial-auto-var-init=pattern"],
    ["", "-fPIC", "-fPIC -fno-plt", "-fno-pic -no-pie"],
    ["", "", "", "-flto", "-flto=thin", "-mllvm=-enable-ipra"],
    ["", "", "-fprofile-instr-use"],
    ["", "", "-g"],
]
THUNKS = {"-mretpoline", "-mspeculative-load-hardening", "-mharden-sls=all"}
FRAMES = ["all", "calls", "all", "calls", "reserve"]
LINK = ["-fuse-ld=lld", "-Wl,-z,now"]


@functools.cache
def main_objects(work, target):
    """The stock code that every program is linked with."""
    objects = []
    for source in ("frame_main.cpp", "storm.c"):
        objects.append(os.path.join(work, f"{target}-{source}.o"))
        run(["clang-22", *TARGETS[target].flags, "-O2", "-fPIC", "-c", "-I" + campaign.ORACLE,
             os.path.join(campaign.HERE, source), "-o", objects[-1]])
    return objects


class Runner:
    def __init__(self, options, variant):
        self.options, self.variant = options, variant
        self.target = TARGETS[variant.target]
        self.stepping = self.target.runner
        self.stormy_rounds = "4"
        if self.target.runner[0].startswith("qemu"):
            stepper = lit_support.build_stepper("clang-22", options.build)
            self.stepping = [*self.target.runner, "-singlestep", "-plugin", stepper]
            self.stormy_rounds = "1"
        self.mains = {name: main_objects(options.work, name) for name in ("x64", variant.target)}

    def build(self, compiler, target, source, name):
        program = os.path.join(os.path.dirname(source), name)
        run([compiler[0], *TARGETS[target].flags, *compiler[1:], "-w", "-I" + campaign.HERE,
             source, *self.mains[target], *LINK, "-o", program], cpu_seconds=600)
        return program

    def profile(self, source):
        """The front end's counts are of the source, so the host's serve any target."""
        raw, merged = source + ".profraw", source + ".profdata"
        run([self.build(["clang++-22", "-fprofile-instr-generate=" + raw], "x64", source, "count")])
        run(["llvm-profdata-22", "merge", raw, "-o", merged])
        return merged

    def check(self, seed, folder):
        target = self.variant.target
        source = os.path.join(folder, "program.cpp")
        with open(source, "w") as file:
            file.write(frame_program.program(seed, self.options.functions))
        rng = random.Random(f"{self.variant.name} {seed}")
        flags = " ".join(map(rng.choice, CHOICES[target] + COMMON_CHOICES)).split()
        # Under IPRA stock LLVM loses thunks or crashes on them, and ARM's r7 is refused.
        if THUNKS & set(flags) or self.variant.name == "arm-r7":
            flags = [flag for flag in flags if flag != "-mllvm=-enable-ipra"]
        # Stock LLVM's programs crash with these two together.
        if "-mspeculative-load-hardening" in flags:
            flags = ["-Os" if flag == "-Oz" else flag for flag in flags]
        flags = [f"{flag}={self.profile(source)}" if flag == "-fprofile-instr-use" else flag
                 for flag in flags]
        compiler = [os.path.join(self.options.build, "bin", "fpchain-c++"),
                    "--frames=" + FRAMES[seed % len(FRAMES)], *flags]
        if self.variant.layout:
            compiler.append("--arm-record=" + self.variant.layout)
        # LLVM's own code for these two fails the verifier.
        if seed % 4 == 0 and {"-mspeculative-load-hardening", "-mtune=atom"}.isdisjoint(flags):
            compiler.append("-mllvm=-verify-machineinstrs")

        want = run([*self.target.runner, self.build(["clang++-22"], target, source, "stock")])
        if len(want.splitlines()) != self.options.functions:
            raise Failure(f"{folder}/stock does not print a line for each function")
        program = self.build(compiler, target, source, "fpchain")
        try:
            # glibc's lazy binding has inexact tables, and libstdc++ would use it.
            got = run(["env", "LD_BIND_NOW=1", *self.stepping, program, self.stormy_rounds],
                      cpu_seconds=600)
        except Failure as failure:
            raise Failure(f"{' '.join(compiler)} {source}\n{failure}") from None
        if got != want:
            names = sorted({line.split()[0] for line in set(got.splitlines())
                            ^ set(want.splitlines())})
            raise Failure(f"{' '.join(compiler)} {source}\nthese differ: {' '.join(names)}")

    def failures(self, seed):
        folder = os.path.join(self.options.work, f"{self.variant.name}-{seed}")
        os.makedirs(folder, exist_ok=True)
        try:
            self.check(seed, folder)
        except Failure as failure:
            return [f"seed {seed}: {failure}"]
        shutil.rmtree(folder)
        return []


def main():
    def add_options(parser):
        parser.add_argument("--functions", type=int, default=100, help="in each program")

    options = campaign.parse_options(__doc__, "frames", add_options)

    def jobs_of(variant):
        runner = Runner(options, variant)
        return [functools.partial(runner.failures, seed)
                for seed in range(options.first, options.first + options.count)]

    campaign.finish(options, jobs_of)


if __name__ == "__main__":
    main()
