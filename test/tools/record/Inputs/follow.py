"""What a process does while it is recorded, and where its files are."""
import os
import re
import shutil
import subprocess

from recording import attach, count, finish, folded, let_run, main, record, record_running, start


def expect_family():
    stacks = folded()
    for pattern in ["^old;.*old_thread;in_old_thread", "^new;.*new_thread;in_new_thread",
                    "main;in_library", "main;in_child", "main;after_exec"]:
        assert 60 < count(stacks, pattern) < 140, (pattern, stacks)
    assert 60 < count(stacks, "deaf_thread;in_deaf_thread") < 260, stacks


def running(engine):
    program = start("./family")
    recorder = attach(program.pid, "--engine", engine)
    program.stdin.close()
    finish(recorder)
    assert program.wait() == 7
    expect_family()


def command(engine):
    record("--engine", engine, "./family", status=7)
    expect_family()


def duration():
    program = start("./turns", 10, 1e6)
    record("--duration=0.2", "-p", program.pid)
    assert program.poll() is None
    # The command outlasts the recording, and is no longer traced by then.
    script = "until grep -q 'TracerPid:.0' /proc/$$/status; do sleep .05; done; exit 3"
    record("--duration=0.1", "--engine=stop", "sh", "-c", script, status=3)


def undumpable():
    """The copies cannot shrink once no new event may be opened."""
    program = start("/usr/bin/python3", "-uc", "import ctypes; print(); input();"
                    "ctypes.CDLL(None).prctl(4, 0)\nwhile True: pass")
    recorder = attach(program.pid, "--engine=copy", "-F5000")
    print(file=program.stdin, flush=True)
    let_run(program.pid, 0.8)
    recorder.terminate()
    finish(recorder)
    assert count(folded(), "Py_BytesMain") > 2500


def expect_names():
    stacks = folded()
    assert count(stacks, "_start.*main;caller_a;recurse") > 0.3 * sum(stacks.values()) > 0


def deleted():
    shutil.copy("turns", "gone")
    shutil.copy(subprocess.getoutput("gcc -print-file-name=libc.so.6"), "libc.so.6")
    program = start("./gone", 10, 1e6, env=dict(os.environ, LD_LIBRARY_PATH="."))
    os.remove("gone")
    os.remove("libc.so.6")
    shutil.copy("/bin/true", "gone")
    assert re.search(r"(100|99)\.\d% whole", record_running(program.pid, 0.3))
    program.kill()
    expect_names()


def container():
    """The program lies in a file system that only its own namespace has."""
    os.mkdir("inside")
    script = "mount -t tmpfs none inside && cp turns inside/hidden && exec inside/hidden 10 1e6"
    outer = start("unshare", "-rmpf", "--kill-child", "sh", "-c", script, prefix=[])
    with open(f"/proc/{outer.pid}/task/{outer.pid}/children") as children:
        record_running(int(children.read()), 0.3, prefix=[])
    outer.kill()
    assert not os.listdir("inside")
    expect_names()


def container_map():
    """Generated code is listed in the container's own /tmp, as that of process 1."""
    script = "exec 3<generated && mount -t tmpfs none /tmp && exec /proc/self/fd/3"
    outer = start("unshare", "-rmpf", "--mount-proc", "--kill-child", "sh", "-c", script, prefix=[])
    with open(f"/proc/{outer.pid}/task/{outer.pid}/children") as children:
        pid = int(children.read())
    record_running(pid, 0.2, "--engine=copy", prefix=[])
    assert " made_here " in subprocess.getoutput(f"fpchain stack {pid}")
    outer.kill()
    assert count(folded(), "made_here$") > 100


def kernel():
    record("--engine=copy", "-F2000", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=5000",
           prefix=[])
    stacks = folded()
    assert count(stacks, r"__libc_start_main.*read;.*vfs_read_\[k\]") > 0.5 * sum(stacks.values())
    assert "vfs_read" in subprocess.getoutput("perf script -i out.data -F ip,sym")


main(globals())
