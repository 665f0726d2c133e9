"""Programs that fpchain did not build."""
import json
import os
import shutil
import subprocess

from recording import count, folded, main, record_running, start, wait_until, whole_share


def redis():
    # Debian's server is this program under another name.
    os.symlink(shutil.which("redis-check-rdb"), "redis-server")
    server = start("./redis-server", "--port", 0, "--unixsocket", "socket", "--save", "")
    wait_until(lambda: os.path.exists("socket"))
    start("redis-benchmark", "-s", "socket", "-l", "-q", "-P", 64, "-r", 10000, "-n", 50000,
          "-t", "set,get,lpush,lpop,zadd", ready=False)
    log = record_running(server.pid, 1, "-F4000")
    assert whole_share(log) >= 99.9
    stacks = folded()
    assert count(stacks, "main;aeMain;") > 0.98 * sum(stacks.values()) > 1000


def go(engine):
    log = record_running(start("./busy").pid, 1, "-F2000", "--engine", engine)
    assert whole_share(log) >= 99.9
    stacks = folded()
    assert count(stacks, r"runtime.goexit.*;main.work;main.fib") > 0.8 * sum(stacks.values())


def go_threads():
    """The runtime's own threads inherit a frame register that leads into another stack."""
    listing = subprocess.check_output(["fpchain", "stack", "--json", str(start("./busy").pid)])
    monitor, = [[frame["function"] for frame in thread["frames"]]
                for thread in json.loads(listing)["threads"] if "sysmon" in str(thread)]
    assert monitor[-3:] == ["runtime.mstart0", "runtime.mstart.abi0", "runtime.clone.abi0"], monitor


main(globals())
