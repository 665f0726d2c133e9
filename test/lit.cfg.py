"""What every test can use. docs/testing.md lists the substitutions."""
import ctypes
import importlib
import os
import struct
import sys

import lit.formats

config = globals()["config"]
config.name = "fpchain"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".ll", ".mir", ".s", ".test"]
config.excludes = ["Inputs", "oracle"]
config.test_source_root = os.path.join(config.source_root, "test")
config.test_exec_root = os.path.join(config.build_root, "test")

config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.build_root, "bin"), config.llvm_bin, os.environ["PATH"]]
)
for name in ("HOME", "CI", "CARGO_HOME", "RUSTUP_HOME", "XDG_CACHE_HOME"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
# Fixed here, since some tests move HOME.
caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
config.environment["FPCHAIN_CACHE"] = os.environ.get("FPCHAIN_CACHE") or f"{caches}/fpchain"
config.environment["FPCHAIN_KEEP"] = ""

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.join(config.test_source_root, "oracle"))
config.substitutions += importlib.import_module("lit_support").substitutions(
    os.path.join(config.llvm_bin, "clang"), config.build_root, globals()["lit_config"].warning
)

config.substitutions += [
    ("%{llc}", "llc -load=%{plugin} -verify-machineinstrs"),
    ("%{plugin}", config.plugin),
    ("%{root}", config.source_root),
    ("%{build}", config.build_root),
    ("%{python}", "/usr/bin/python3"),
]


def kernel_allows_perf():
    """Whether perf_event_open may sample this process's own user-mode time."""
    attr = struct.pack("<IIQ24xQ16x", 1, 64, 0, 0b1100001)  # cpu-clock, disabled, user only
    descriptor = ctypes.CDLL(None).syscall(298, attr, 0, -1, -1, 0)
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


if kernel_allows_perf():
    config.available_features.add("perf-events")
else:
    globals()["lit_config"].warning("the kernel forbids perf_event_open; skipping perf's tests")
