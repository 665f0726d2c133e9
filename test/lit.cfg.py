"""What every test can use. docs/development.md lists the substitutions."""
import importlib
import os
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
for name in ("HOME", "CI", "CARGO_HOME", "RUSTUP_HOME"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.join(config.test_source_root, "oracle"))
config.substitutions += importlib.import_module("lit_support").substitutions(
    os.path.join(config.llvm_bin, "clang"), config.build_root, globals()["lit_config"].warning
)

config.substitutions += [
    ("%{llc}", "llc -load-pass-plugin=%{plugin} -verify-machineinstrs"),
    ("%{plugin}", config.plugin),
    ("%{root}", config.source_root),
    ("%{build}", config.build_root),
    ("%{python}", "/usr/bin/python3"),
]
