"""Runs other programs, and says clearly when one fails."""
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Optional, Sequence, Union

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
LLVM = int(subprocess.check_output(ROOT / "scripts/llvm-version"))
CLANG = f"clang-{LLVM}"
Argv = Sequence[Union[str, Path]]


class Failure(Exception):
    """Its text is for the user."""


@dataclass(frozen=True)
class Finished:
    output: str
    errors: str
    cpu_seconds: float  # user and system, of the command and its children


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(argv: Argv, cwd: Optional[Path] = None, env: Optional[Mapping[str, str]] = None,
        timeout: float = 7200) -> Finished:
    """`env` is added to this process's environment."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            child = subprocess.Popen(argv, cwd=cwd, env={**os.environ, **(env or {})},
                                     stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        except OSError as error:
            hint = "" if "/" in str(argv[0]) else "; run scripts/deps bench"
            raise Failure(f"cannot run {argv[0]}: {error.strerror}{hint}") from None
        alarm = threading.Timer(timeout, os.kill, (child.pid, signal.SIGKILL))
        alarm.daemon = True
        alarm.start()
        _, status, usage = os.wait4(child.pid, 0)
        timed_out = not alarm.is_alive()
        alarm.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        text = output.read().decode(errors="replace")
        complaints = errors.read().decode(errors="replace")
        if child.returncode == 0:
            return Finished(text, complaints, usage.ru_utime + usage.ru_stime)
        how = (f"ran for more than {timeout:.0f} s" if timed_out
               else f"died of signal {-child.returncode}" if child.returncode < 0
               else f"exited with status {child.returncode}")
        tail = (complaints or text).splitlines()[-10:]
        raise Failure("\n  ".join([f"`{shlex.join(map(str, argv))}` {how}", *tail]))
