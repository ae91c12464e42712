"""Times the stop, from the signal until none of a tree of 100 processes is left.

Every process of the tree holds one FIFO open, so its end of file marks the last exit, whoever
did the killing. Drillbook and the kernel take turns, so that both meet the same load.
"""

import json
import math
import os
import select
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROCESSES = 100
TARGET_RATIO = 3
TARGET_ABORT_RATIO = 2.5
TARGET_DEAD_MAN_MS = 2000

# They ignore SIGTERM, and 30 of them double-fork into sessions of their own.
TREE = """
exec 3>fifo; trap '' TERM INT HUP
for i in $(seq 30); do (setsid sh -c 'printf . >&3; exec sleep 60' &); done
for i in $(seq 69); do (printf . >&3; exec sleep 60) & done
printf . >&3; wait
"""


def child_of(parent):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, its_parent = stat.read_text().rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if int(its_parent) == parent and state != "Z":
            return int(stat.parent.name)
    sys.exit(f"process {parent} has no child")


def read(fifo):
    if not select.select([fifo], [], [], 30)[0]:
        sys.exit("the tree did not start, or did not end, within 30 s")
    return os.read(fifo, PROCESSES)


def time_stop(command, aim, **variables):
    """`aim` is given the started process's id, and returns the action to time."""
    fifo = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    quiet = dict(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    process = subprocess.Popen(command, env=os.environ | variables, **quiet)
    try:
        ready = 0
        while ready < PROCESSES:
            ready += len(read(fifo)) or sys.exit("the tree ended before it was stopped")
        act = aim(process.pid)
        # Lets the last of them reach `sleep`.
        time.sleep(0.03)
        began = time.perf_counter()
        act()
        while read(fifo):
            pass
        took = (time.perf_counter() - began) * 1000
        process.send_signal(signal.SIGCONT)
        process.wait(30)
        return took
    finally:
        process.kill()
        os.close(fifo)


def send(number, to=lambda pid: pid):
    def aim(pid):
        target = to(pid)
        return lambda: os.kill(target, number)

    return aim


def row(name, times, peer):
    p99 = sorted(times)[math.ceil(0.99 * len(times)) - 1]
    median = statistics.median(times)
    ratio = median / statistics.median(peer)
    print(f"| {name} | {len(times)} | {median:.1f} ms | {p99:.1f} ms | {ratio:.2f}× |")
    return ratio


def measure(drillbook, stops):
    os.mkfifo("fifo")
    os.environ["DRILLBOOK_HOME"] = os.path.abspath("home")
    drill = {
        "version": 1,
        "id": "stop",
        "environment": {"tier": "staging"},
        "agent": {"command": ["sh", "-c", TREE]},
        "dependencies": {"desk": {"protocol": "mcp", "command": ["${drillbook}", "__fleet", "desk"]}},
    }
    Path("drill.json").write_text(json.dumps(drill))
    baseline = [drillbook, "baseline", "drill.json"]
    unshare = ["unshare", "-Urpf", "--mount-proc", "sh", "-c", TREE]

    def abort(_):
        return lambda: subprocess.run([drillbook, "abort"], stdout=subprocess.DEVNULL, check=True)

    kernel, ctrl_c, walked, aborted = [], [], [], []
    for turn in range(stops):
        kernel.append(time_stop(unshare, send(signal.SIGKILL, child_of)))
        ctrl_c.append(time_stop(baseline, send(signal.SIGINT)))
        aborted.append(time_stop(baseline, abort))
        if turn % 10 == 0:
            walked.append(time_stop(baseline, send(signal.SIGINT), DRILLBOOK_NAMESPACES="off"))

    print("| Stop | Stops | Median | 99th percentile | Median to the kernel's |\n|---|---|---|---|---|")
    row("The kernel: SIGKILL to a PID namespace's init", kernel, kernel)
    ratio = row("Ctrl-C", ctrl_c, kernel)
    row("Ctrl-C, with namespaces off", walked, kernel)
    abort_ratio = row("`drillbook abort`, from its start to its exit", aborted, kernel)

    print("\n| Dead-man switch | Slowest of 3 |\n|---|---|")
    slowest = 0
    for name, to in [("engine", lambda pid: pid), ("guard", child_of)]:
        for number in [signal.SIGKILL, signal.SIGHUP, signal.SIGSTOP]:
            took = max(time_stop(baseline, send(number, to)) for _ in range(3))
            slowest = max(slowest, took)
            print(f"| {number.name} to the {name} | {took:.0f} ms |")
    return ratio <= TARGET_RATIO and abort_ratio <= TARGET_ABORT_RATIO and slowest <= TARGET_DEAD_MAN_MS


if __name__ == "__main__":
    executable = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if not measure(executable, int(sys.argv[2])):
            sys.exit(
                f"Missed a target: {TARGET_RATIO}× the kernel for Ctrl-C, {TARGET_ABORT_RATIO}× "
                f"for abort, or {TARGET_DEAD_MAN_MS} ms for the dead-man switch."
            )
