"""Compares recorded Python frames with traceback.extract_stack()."""
import json
import os
import pathlib
import re
import shutil
import subprocess

from recording import (ORDINARY, count, folded, main, record, record_running, start, state,
                       wait_until, whole_share)

HERE = os.path.dirname(__file__)
PYTHON = os.environ.get("PYTHON_UNDER_TEST", "/usr/bin/python3")
MIXED = f"{HERE}/mixed.py"
TRIPS = 440  # over 4,000 frames in each version


def truth(name):
    with open(f"{name}.json") as file:
        return [f"{function} ({path}:{line})" for function, path, line in json.load(file)]


def python_part(stack):
    return [frame for frame in stack.split(";") if re.search(r" \(.*:\d+\)$", frame)]


def judge(names, *options):
    """Every stack in spin is whole, and above that equals one thread's own."""
    truths = [truth(name) for name in names]
    found = [0] * len(names)
    stacks = folded(*options)
    for stack, number in stacks.items():
        frames = python_part(stack)
        if frames and frames[-1].startswith("spin ("):
            assert frames[:-1] in truths, (frames[:3], frames[-5:], len(frames))
            assert not re.search(r"\(.*:\d+\)", stack.split(";")[1]), stack[:200]
            for index, each in enumerate(truths):
                found[index] += number * (frames[:-1] == each)
    assert min(found) > 10, found
    return stacks


def command(engine):
    log = record("--engine", engine, "--", PYTHON, MIXED, TRIPS, 0.3)
    assert not re.search("warning", log), log
    hidden = judge(["first"])
    assert not count(hidden, r"<module>.*;_PyEval_EvalFrameDefault")
    shown = judge(["first"], "--interpreter-frames", "--no-inlines")
    deepest = max(shown, key=lambda stack: stack.count(";"))
    print("depth", deepest.count(";"))
    assert deepest.count(";") >= 4000 and deepest.split(";")[1] == "_start"
    # Each run of Python frames is followed by the C function that runs it.
    after = re.findall(r":\d+\);([^;(]+)(?=;|$)", deepest)
    assert len(after) > 400 and all("_PyEval_EvalFrame" in name for name in after), set(after)


def running(engine):
    program = start(PYTHON, MIXED, TRIPS, 1e6, "threads")
    log = record_running(program.pid, 0.5, "--engine", engine)
    assert whole_share(log) >= 99.9
    judge(["first", "second", "third"])


def guest():
    """Judges what scripts/check-bpf has recorded."""
    with open("log") as log:
        assert whole_share(log.read()) >= 99.9
    judge(["first"])


def ordinary():
    """With no engine named, no privileges and a rate, which the copy engine would serve."""
    record("-F500", "--", PYTHON, MIXED, 30, 0.3)
    judge(["first"])
    record_running(start(PYTHON, MIXED, 30, 1e6).pid, 0.3)
    judge(["first"])
    assert "copy engine has no Python frames" in record("--engine=copy", PYTHON, MIXED, 3, 0.1)
    assert "are in Python, and lack its frames" in subprocess.getoutput("fpchain report out.data")


def trampolines(engine):
    """Those of -X perf have no tables, and in some versions no record."""
    program = start(PYTHON, "-X", "perf", MIXED, 30, 1e6)
    log = record_running(program.pid, 0.3, "--engine", engine)
    judge(["first"])
    pathlib.Path(f"/tmp/perf-{program.pid}.map").unlink(missing_ok=True)
    assert whole_share(log) >= 99


def reused(engine):
    record("--engine", engine, PYTHON, f"{HERE}/reused.py")
    stacks = folded()
    right = count(stacks, r"wants_(.) \([^;]*;made_\1 \(file_\1:1[012]\)")
    assert right > 100 and right == count(stacks, "made_"), stacks


def entering(engine):
    """A call of the interpreter links its local while that still holds the last call's frames."""
    log = record("--engine", engine, "-F8000", PYTHON, f"{HERE}/entering.py")
    stacks = folded()
    right = count(stacks, r"main \([^;]*:21\);returned")
    assert right > 50 and right == count(stacks, "returned") and " cut" not in log, stacks


def long_function(engine):
    """Its line table has no room in a perf record."""
    source = r"'a = 0\n' + 'a = a + a * a - a\n' * 6000 + 'print(flush=True)\nwhile True: a = 0'"
    record_running(start(PYTHON, "-c", f"exec({source})").pid, 0.1, "--engine", engine)
    assert count(folded(), r"<string>:6003\)") > 10


def snapshot():
    program = start(PYTHON, MIXED, TRIPS, 1e6, "threads")
    for _ in range(20):
        text = subprocess.check_output([*ORDINARY, "fpchain", "stack", "--json", str(program.pid)])
        stacks = [[f"{f['function']} ({f['file']}:{f['line']})" for f in thread["frames"][::-1]
                   if f["module"] == "[python]"] for thread in json.loads(text)["threads"]]
        if all(stack[-1].startswith("spin (") for stack in stacks):
            break
    assert [stack[:-1] for stack in stacks] == [truth(n) for n in ("first", "second", "third")]


def recursion():
    """One call of the interpreter runs far more frames than a stack has room for."""
    program = start(PYTHON, "-c", "import sys; sys.setrecursionlimit(10**6)\n"
                    "def down(n): down(n - 1) if n else input('\\n')\n"
                    "list(map(down, [70000]))")
    text = subprocess.check_output([*ORDINARY, "fpchain", "stack", "--json", str(program.pid)])
    frames = json.loads(text)["threads"][0]["frames"]
    assert sum(frame["function"] == "down" for frame in frames) > 7900


def waits(engine):
    program = start(PYTHON, "-c", "def nap():\n print(flush=True); input()\nnap()")
    wait_until(lambda: state(program.pid) == "S")
    record("--off-cpu", "--engine", engine, "--duration=0.2", "-p", program.pid)
    assert count(folded(), r"<module> \(<string>:3\);nap \(<string>:2\);.*\[off-cpu\]") > 50


def elsewhere():
    """Neither the script nor the interpreter is needed later, and perf reads the file."""
    os.mkdir("gone")
    shutil.copy(MIXED, "gone")
    record(PYTHON, "gone/mixed.py", 3, 0.1)
    shutil.rmtree("gone")
    assert count(folded("--sysroot", os.getcwd()), r"größe_λ \(.*gone/mixed.py:\d+\);spin")
    assert "[python] größe_λ (" in subprocess.check_output(
        ["perf", "script", "-i", "out.data", "-F", "ip,dso"], text=True)


def refused(engine, reason, *program):
    log = record("--engine", engine, *program)
    assert log.count("warning") == 1 and f"no Python frames for {reason}" in log
    stacks = folded()
    assert count(stacks, "_start;.*PyEval_EvalFrame") and not any(map(python_part, stacks))


main(globals())
