"""What every test can use. docs/development.md lists the substitutions."""
import os

import lit.formats

config = globals()["config"]
config.name = "fpchain"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".ll", ".mir", ".s", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.join(config.source_root, "test")
config.test_exec_root = os.path.join(config.build_root, "test")

config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.build_root, "bin"), config.llvm_bin, os.environ["PATH"]]
)
for name in ("HOME", "CI", "CARGO_HOME", "RUSTUP_HOME"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

ARM = "--target=arm-linux-gnueabihf -march=armv7-a"
QEMU_ARM = "qemu-arm -L /usr/arm-linux-gnueabihf"
I386_LIB = "/usr/i686-linux-gnu/lib"
TARGETS = {  # name: compiler flags, and the prefix that runs a program
    "x64": ("--target=x86_64-linux-gnu", "env"),
    "i386": ("--target=i686-linux-gnu", f"{I386_LIB}/ld-linux.so.2 --library-path {I386_LIB}"),
    "a64": ("--target=aarch64-linux-gnu", "qemu-aarch64 -L /usr/aarch64-linux-gnu"),
    "arm": (f"{ARM} -marm", QEMU_ARM),
    "thumb": (f"{ARM} -mthumb", QEMU_ARM),
}
for target, (flags, runner) in TARGETS.items():
    config.substitutions += [(f"%{{{target}}}", flags), (f"%{{run-{target}}}", runner)]

config.substitutions += [
    ("%{llc}", "llc -load-pass-plugin=%{plugin} -verify-machineinstrs"),
    ("%{plugin}", config.plugin),
    ("%{root}", config.source_root),
    ("%{build}", config.build_root),
    ("%{python}", "/usr/bin/python3"),
]
