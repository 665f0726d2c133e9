#!/usr/bin/python3
"""Prints what each ARM frame record layout costs Lua 5.4, as a Markdown table.

Every figure is a count, so the machine's load does not matter. docs/arm.md has
the method.
"""
import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
LLVM = int(subprocess.check_output(ROOT / "scripts/llvm-version"))
CLANG = [f"clang-{LLVM}", "--target=arm-linux-gnueabihf", "-march=armv7-a"]
WORKLOAD = [ROOT / "benchmarks/cost/workloads/mix.lua", "1"]


class Cost(NamedTuple):
    instructions: int
    code_bytes: int
    mean_frame_bytes: float
    output: str


def run(*command: object, folder: Path) -> "subprocess.CompletedProcess[str]":
    words = [str(word) for word in command]
    try:
        result = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    except FileNotFoundError:
        sys.exit(f"{words[0]} is missing; run scripts/deps")
    if result.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{result.stderr}")
    return result


def variants(plugin: Path) -> dict[str, list[str]]:
    """Flags for llc. The first is the baseline."""
    found: dict[str, list[str]] = {
        "stock, no frame pointer": [], "stock frame pointer": ["-frame-pointer=all"]}
    for mode in ("all", "calls", "reserve"):
        for layout in ("apcs", "aapcs", "r7"):
            found[f"`{layout}`, `{mode}`"] = [
                f"-load-pass-plugin={plugin}", f"-fpchain-frames={mode}",
                f"-fpchain-arm-record={layout}"]
    return found


def optimize_lua(instruction_set: str, folder: Path) -> None:
    source = Path(run(ROOT / "scripts/debian-source", "lua5.4", folder=folder).stdout.strip())
    files = [path for path in sorted(source.glob("src/*.c")) if path.name != "luac.c"]
    (folder / "lua.c").write_text("".join(f'#include "{path}"\n' for path in files))
    (folder / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH ""\n')
    run(*CLANG, f"-m{instruction_set}", "-O2", "-fomit-frame-pointer", "-I.", "-DLUA_USE_POSIX",
        "-DLUA_CORE", "-DLUA_LIB", "-Dluai_makeseed(L)=0", "-emit-llvm", "-c", "lua.c",
        folder=folder)


def measure(flags: list[str], folder: Path) -> Cost:
    remarks = run(f"llc-{LLVM}", *flags, "-relocation-model=pic", "-filetype=obj",
                  "-pass-remarks-analysis=prologepilog", "lua.bc", folder=folder).stderr
    frames = [int(size) for size in re.findall(r"(\d+) stack bytes", remarks)]
    sections = run(f"llvm-size-{LLVM}", "-A", "lua.o", folder=folder).stdout
    run(*CLANG, "-fuse-ld=lld", "lua.o", "-lm", "-o", "lua", folder=folder)
    result = run("qemu-arm", "-L", "/usr/arm-linux-gnueabihf", "-plugin", "./count.so", "lua",
                 *WORKLOAD, folder=folder)
    return Cost(int(result.stderr),
                sum(map(int, re.findall(r"^\.text\S*\s+(\d+)", sections, re.MULTILINE))),
                sum(frames) / len(frames), result.stdout)


def cells(cost: Cost, base: Cost) -> list[str]:
    if cost is base:
        return [f"{cost.instructions / 1e6:.0f} M", f"{cost.code_bytes / 1024:.0f} KiB",
                f"{cost.mean_frame_bytes:.1f}"]
    return [f"{cost.instructions / base.instructions - 1:+.1%}",
            f"{cost.code_bytes / base.code_bytes - 1:+.1%}",
            f"{cost.mean_frame_bytes - base.mean_frame_bytes:+.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build tree")
    plugin = parser.parse_args().build.resolve() / "lib/fpchain/fpchain-plugin.so"
    if not plugin.exists():
        parser.error(f"{plugin} is missing; build it, or pass --build")

    rows = {name: [name] for name in variants(plugin)}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run(CLANG[0], "-O2", "-shared", "-fPIC", ROOT / "benchmarks/cost/probes/qemu-count.c",
            "-o", "count.so", folder=folder)
        for instruction_set in ("arm", "thumb"):
            optimize_lua(instruction_set, folder)
            base = None
            for name, flags in variants(plugin).items():
                cost = measure(flags, folder)
                base = base or cost
                if cost.output != base.output:
                    sys.exit(f"{instruction_set}, {name}: Lua printed a wrong result")
                rows[name] += cells(cost, base)

    print("| Build | ARM instructions | code | stack | Thumb-2 instructions | code | stack |")
    print("|---|" + "--:|" * 6)
    for row in rows.values():
        print("| " + " | ".join(row) + " |")


if __name__ == "__main__":
    main()
