"""Builds the oracle once for each target, and gives lit its substitutions."""
import fcntl
import glob
import os
import subprocess

from targets import TARGETS

HERE = os.path.dirname(os.path.abspath(__file__))
INCLUDE = os.path.join(HERE, "..", "..", "runtime", "include")
SOURCES = ["chain.c", "expression.c", "program.c", "score.c", "shadow.c", "sites.c", "step.c",
           "tables.c", "walkers.c"]
FLAGS = ["-O2", "-fPIC", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-I" + INCLUDE]


def build(clang, output, arguments):
    """Runs clang unless `output` is newer than the oracle's sources."""
    inputs = glob.glob(os.path.join(HERE, "*.[ch]")) + [__file__, INCLUDE + "/fpchain/abi.h"]
    os.makedirs(os.path.dirname(output), exist_ok=True)
    with open(output + ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not os.path.exists(output) or (os.path.getmtime(output)
                                          < max(map(os.path.getmtime, inputs))):
            subprocess.run([clang, *FLAGS, *arguments, "-fuse-ld=lld", "-o", output],
                           cwd=HERE, check=True)
    return output


def build_oracle(clang, build_root, target):
    """Returns the object that holds the chain checker and the oracle."""
    target = "arm" if target == "thumb" else target
    flags = TARGETS[target].flags + (["-mbranch-protection=bti"] if target == "a64" else [])
    output = os.path.join(build_root, "test", "oracle", target + ".o")
    return build(clang, output, flags + ["-r", "-nostdlib", *SOURCES])


def build_stepper(clang, build_root):
    """Returns the qemu plugin."""
    output = os.path.join(build_root, "test", "oracle", "qemu_step.so")
    return build(clang, output, ["-shared", "qemu_step.c"])


def substitutions(clang, build_root, warn):
    stepper = build_stepper(clang, build_root)
    result = [("%{oracle}", f"/usr/bin/python3 -B {HERE}/run.py --stepper={stepper}")]
    for name, target in TARGETS.items():
        result += [(f"%{{{name}}}", " ".join(target.flags)),
                   (f"%{{run-{name}}}", " ".join(target.runner))]
        try:
            linked = build_oracle(clang, build_root, name)
        except subprocess.CalledProcessError:
            warn(f"cannot build the oracle for {name}, so its tests will fail; run scripts/deps")
            continue
        # -Wl, keeps an earlier -x from applying to the object.
        result.append((f"%{{oracle-{name}}}", f"-I{HERE} -Wl,{linked}"))
    return result
