#!/usr/bin/python3
"""Measures the CPU time that the drivers add to a compile and to a link.

The baseline is clang with the plugin loaded, so the plugin's own time is not counted.
"""
import argparse
import os
import resource
import shlex
import statistics
import subprocess
import tempfile


def cpu_ms(command: list[str]) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime
    before = spent()
    subprocess.run(command, check=True)
    return 1000 * (spent() - before)


def make_inputs(driver: str) -> None:
    with open("main.c", "w") as file:
        file.write("int main(void) { return 0; }\n")
    with open("part.c", "w") as file:
        for n in range(50):
            file.write(f"__attribute__((weak)) int f{n}(int x) {{ return x * {n}; }}\n")
    with open("changed.ll", "w") as file:
        file.write("define ghccc void @changed() { ret void }\n")
    subprocess.run([driver, "-w", "-O1", "-c", "main.c", "part.c", "changed.ll"], check=True)
    subprocess.run(["ar", "qcs", "libparts.a", *["part.o"] * 2000], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="the build folder, or an installation")
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    programs = os.path.join(os.path.abspath(options.build), "bin")
    driver = os.path.join(programs, "fpchain-cc")
    query = [f"{programs}/fpchain", "config", "--clang", "--plugin"]
    compiler, plugin = subprocess.check_output(query, text=True).splitlines()
    clang = [compiler, "-Qunused-arguments", f"-fpass-plugin={plugin}"]
    jobs = {
        "compile one line": "-c main.c",
        "link one object": "main.o",
        "link 2,000 members": "main.o -Wl,--whole-archive libparts.a -Wl,--no-whole-archive",
        "link with a changed convention": "main.o changed.o",
    }
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make_inputs(driver)
        print(f"{'job':32}{'clang ms':>10}{'added ms':>10}{'ratio':>7}")
        for name, line in jobs.items():
            pairs = [(cpu_ms(clang + shlex.split(line)), cpu_ms([driver, *shlex.split(line)]))
                     for _ in range(options.rounds)]
            base = statistics.median(stock for stock, _ in pairs)
            added = statistics.median(ours - stock for stock, ours in pairs)
            print(f"{name:32}{base:10.1f}{added:10.1f}{1 + added / base:7.2f}")


if __name__ == "__main__":
    main()
