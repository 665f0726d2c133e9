"""What is special to the bpf engine. It passes the other engines' scenarios too."""
import bisect
import os
import re
import signal
import struct
import subprocess

from recording import (WITHOUT_CAPABILITIES, attach, count, finish, folded, let_run, main, record,
                       record_running, start, whole_share)

WHOLE = 1 << 11


def samples(path):
    """Yields the time, the verdict and the remaining words of each sample."""
    with open(path, "rb") as file:
        data = file.read()
    attributes, _, at, size = struct.unpack_from("4Q", data, 24)
    end = at + size
    # With --off-cpu there are two events, and each sample begins with an id.
    has_id = struct.unpack_from("Q", data, attributes + 24)[0] >> 16 & 1
    while at < end:
        kind, misc, size = struct.unpack_from("IHH", data, at)
        if kind == 9:
            time, *rest = struct.unpack_from(f"{size // 8}Q", data, at)[3 + has_id:]
            yield time, bool(misc & WHOLE), rest
        at += size


def compare(least, early_share):
    """Each sample in the handler of stepped.cpp has the very stack that the handler found."""
    with open("walks") as file:
        walks = [[int(word, 0) for word in line.split()] for line in file]
    begins = [walk[0] for walk in walks]
    seen, wrong, ended = set(), {}, set()
    for time, is_whole, chain in samples("out.data"):
        index = bisect.bisect(begins, time) - 1
        _, end, trampoline, verdict, *truth = walks[index]
        if index < 0 or time > end:
            continue
        seen.add(index)
        found = chain[chain.index(trampoline + 1) + 1:] if trampoline + 1 in chain else chain
        # The kernel's walker ends a stack at its first need of a rule that no table has:
        # in undescribed code, or above a frame register that libgcc's throw has overwritten.
        if not is_whole and verdict == 0 and (found == truth[:len(found)] or chain[0] == 1):
            ended.add(index)
        elif (is_whole, found) != (verdict == 0, truth):
            wrong[index] = f"\n{' '.join(map(hex, truth))}\n{' '.join(map(hex, found))}\n"
    print(f"{len(seen)} of {len(walks)} interrupts were sampled, at "
          f"{len({walks[index][4] for index in seen})} instructions; {len(wrong)} differ, "
          f"{len(ended)} end early")
    assert len(ended) <= early_share * len(seen)
    assert not wrong, "".join(list(wrong.values())[:10])
    assert len(seen) >= int(least)


def verified(log):
    counts = [int(number) for number in re.findall(r"verified in (\d+) of", log)]
    assert counts and all(0 < number <= 50000 for number in counts), log
    return counts


def stepped():
    program = start("./stepped", 100, 1)
    recorder = attach(program.pid, "--engine=bpf", "-F15000")
    program.stdin.close()
    finish(recorder)
    assert program.wait() == 0
    compare(5000, early_share=0)


def guest():
    """Judges what scripts/check-bpf has recorded."""
    with open("log") as log:
        assert len(verified(log.read())) == 2
    compare(200, early_share=0.03)


def statistics(program):
    log = record("--engine=bpf", "--stats", "--off-cpu", program, 10, 50)
    assert len(verified(log)) == 2
    rows, without = re.search(r"(\d+) rows, or (\d+) without .*turns", log).groups()
    assert int(rows) < 0.75 * int(without)


def preferred(program):
    assert "engine bpf;" in record("-F500", program, 10, 50)
    assert "engine copy;" in record("-F500", program, 10, 50, prefix=WITHOUT_CAPABILITIES)


def shared():
    """Three processes, and two paths to the same file, make one table."""
    subprocess.run(["cp", "family", "family-again"], check=True)
    log = record("--engine=bpf", "--stats", "sh", "-c",
                 "./family 1 & ./family 1 & ./family-again 1; wait")
    assert len(re.findall(r"rows.*family", log)) == len(re.findall(r"rows.*libc\.so", log)) == 1
    assert count(folded(), "^family-again;_start;.*after_exec") > 20


def without_tables(program):
    """Go's rules are worked out as samples ask for them."""
    assert whole_share(record_running(start(program).pid, 1, "--engine=bpf")) > 85
    stacks = folded()
    assert count(stacks, r"runtime.goexit.*;main.work;main.fib") > 0.7 * sum(stacks.values())


def deepest(program):
    assert whole_share(record_running(start(program, 7900, 1e6).pid, 0.2, "--engine=bpf")) > 95
    log = record_running(start(program, 9000, 1e6).pid, 0.2, "--engine=bpf")
    assert " cut" in log and max(stack.count(";") for stack in folded("--no-inlines")) >= 8000


def full_ring(program):
    running = start(program, 7000, 1e6)
    recorder = attach(running.pid, "--engine=bpf")
    recorder.send_signal(signal.SIGSTOP)
    let_run(running.pid, 0.6)
    recorder.send_signal(signal.SIGINT)
    recorder.send_signal(signal.SIGCONT)
    log = finish(recorder)
    assert int(re.search(r"(\d+) lost", log)[1]) > 50 and whole_share(log) > 95


def mocked(what):
    return ["env", f"MOCK={what}", f"LD_PRELOAD={os.getcwd()}/mock.so"]


def full_map(program):
    log = record_running(start(program, 10, 1e6).pid, 0.2, "--engine=bpf",
                         prefix=mocked("small-map"))
    assert re.search(r"\d+ tables or rules found no room", log) and whole_share(log) == 0
    assert count(folded(), r"main;caller_.;recurse.*leaf_")


def refusals():
    hidden = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /sys/kernel/btf && exec "$@"', "sh"]
    for prefix, reason in [(WITHOUT_CAPABILITIES, "no permission.*CAP_BPF"), (hidden, "BTF"),
                           (mocked("no-loop"), "needs bpf_loop")]:
        log = record("--engine=bpf", "touch", "ran", prefix=prefix, status=2)
        assert re.fullmatch(f"fpchain: error: .*{reason}.*\n", log) and not os.path.exists("ran")
        assert "engine copy" in record("-F500", "true", prefix=prefix)
    assert "only 64-bit programs" in record("--engine=bpf", "./narrow", status=2)
    assert "--stats needs --engine=bpf" in record("--stats", "true", status=2)


main(globals())
