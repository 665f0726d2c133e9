"""The program never notices, whatever happens to the recorder."""
import random
import signal
import subprocess
import time

from recording import (ORDINARY, attach, finish, folded, let_run, main, record, start, state,
                       wait_until)


def ask(program):
    print(file=program.stdin, flush=True)
    return int(program.stdout.readline())


def signals():
    program = start("./touchy")
    recorder = attach(program.pid, "--engine=stop", "-F5000")
    for sent in range(1, 51):
        program.send_signal(signal.SIGRTMIN)
        wait_until(lambda: ask(program) == sent)
    recorder.terminate()
    finish(recorder)
    let_run(program.pid, 0.02)
    assert ask(program) == 50


def job_control():
    program = start("sh", "-c", "echo; while :; do :; done")
    recorder = attach(program.pid, "--engine=stop")
    program.send_signal(signal.SIGSTOP)
    wait_until(lambda: state(program.pid) == "t")
    program.send_signal(signal.SIGCONT)
    let_run(program.pid, 0.03)
    program.send_signal(signal.SIGSTOP)
    recorder.terminate()
    finish(recorder)
    wait_until(lambda: state(program.pid) == "T")


def failed():
    """A recorder whose disk is full takes its last signals with it."""
    program = start("./touchy", "handle")
    for _ in range(5):
        log = record("-p", program.pid, "--engine=stop", "-F20000", status=2,
                     prefix=[*ORDINARY, "prlimit", "--fsize=4000"])
        assert "File too large" in log
        let_run(program.pid, 0.01)
        assert ask(program) == 0


def killed(mode, *options):
    """No signal of the program's is lost with the recorder, either."""
    program, moments, sent = start("./touchy", *mode.split()), random.Random(1), 0
    for _ in range(12):
        recorder = attach(program.pid, "-F10000", *options)
        time.sleep(moments.random() * 0.05)
        for _ in range(moments.randrange(20)):
            program.send_signal(signal.SIGRTMIN)
            sent += 1
        recorder.kill()
        recorder.wait()
        wait_until(lambda: ask(program) == sent)
        let_run(program.pid, 0.01)
    recorder = attach(program.pid, *options)
    wait_until(lambda: "poller" in subprocess.getoutput("fpchain report --format=folded out.data"))
    recorder.kill()
    assert folded() and "poller" in subprocess.getoutput("perf script -i out.data")


def hung_up():
    program = start("./touchy")
    recorder = attach(program.pid, prefix=[*ORDINARY, "nohup"])
    recorder.send_signal(signal.SIGHUP)
    let_run(program.pid, 0.2)
    assert recorder.poll() is None
    recorder.terminate()
    finish(recorder)


def stack():
    program = start("./touchy")
    for _ in range(10):
        text = subprocess.check_output([*ORDINARY, "fpchain", "stack", str(program.pid)], text=True)
        assert "ends early" not in text, text
        assert ask(program) == 0
    assert "sleeper" in text


main(globals())
