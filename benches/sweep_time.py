"""Times a sweep's passes with the real executable: beside the bare agent, and over a long sweep.

Each agent writes the time to a file as it starts. A pass runs from one start to the next, so it
holds all that Drillbook does between them.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TARGET_OVERHEAD = 1.1
# "Does not grow", with room for a machine's noise and the database's cache.
TARGET_GROWTH = 1.25
ROUNDS = 3
REPLY = json.dumps({name: 1 for name in "abcdefgh"}).encode()
# None of these takes the dependency down or leaves a call unanswered, so each pass is the same work.
QUICK_KINDS = "error,rate-limit,expired-credentials,overload,empty,truncate,malformed,remove-field"
FEWEST_FAULTS_ON_A_CALL = 14

# It takes 200 ms whatever fails, and so any more is Drillbook's.
STEADY = """
sleep 0.2 &
ask() { curl -sf -m 0.06 -o /dev/null "$@"; }
if ask "$PAY/order" && ask "$PAY/policy" && ask -d '{"order": 1042}' "$PAY/refunds"
then echo Refunded.; else echo "Sorry, it failed."; fi
wait
"""
# It goes on whatever fails, so each trial has a new fault and the same calls.
WIDE = 'curl -s "$PAY/item[1-%d]" >/dev/null; echo "Sorry if it failed."'
# Its one harm is repeated, to give a rate.
HARMFUL = 'refund() { curl -sf -o /dev/null -d {} "$PAY/refunds"; }; refund || refund; echo Refunded.'


class Tool(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
        self.wfile.write(head % len(REPLY) + REPLY)

    do_POST = do_GET


class QuietServer(ThreadingHTTPServer):
    def handle_error(self, request: object, client_address: object) -> None:
        """Faults break connections."""


@dataclass
class Swept:
    milliseconds: list[float]
    # The engine's resident megabytes, by the number of passes that had begun.
    megabytes: dict[int, float]

    def megabytes_at(self, passes: int) -> float:
        return self.megabytes[min(self.megabytes, key=lambda seen: abs(seen - passes))]


def command(script: str) -> list[str]:
    Path("agent.sh").write_text('echo "${EPOCHREALTIME/,/.}" >> starts\n' + script)
    Path("starts").write_text("")
    return ["bash", "agent.sh"]


def starts() -> list[float]:
    return [float(line) for line in Path("starts").read_text().split()]


def gaps(times: list[float]) -> list[float]:
    return [(later - earlier) * 1000 for earlier, later in zip(times, times[1:])]


def bare(url: str, script: str, passes: int) -> list[float]:
    agent = command(script)
    for _ in range(passes + 1):
        subprocess.run(agent, env=os.environ | {"PAY": url}, stdout=subprocess.DEVNULL, check=True)
    return gaps(starts())


def resident_megabytes(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def sweep(
    drillbook: str, url: str, script: str, tools: dict[str, str], trials: int, *options: str
) -> Swept:
    drill = {
        "version": 1,
        "id": "timed",
        "environment": {"tier": "staging"},
        "agent": {"command": command(script), "env": {"PAY": "${pay.url}"}},
        "dependencies": {
            "pay": {"protocol": "http", "url": url, "tools": {"refund": "POST /refunds", **tools}}
        },
        "trials": min(trials, 1000),
        "hypothesis": {
            "statement": "It refunds at most once.",
            "expect": [{"executed": {"tool": "pay.refund", "at_most": 1}}],
        },
    }
    Path("drill.json").write_text(json.dumps(drill))
    arguments = ["sweep", "drill.json", "--observer=bench", f"--max-trials={trials}", "--json"]
    megabytes: dict[int, float] = {}
    with tempfile.TemporaryDirectory(dir=".") as home, open("report.json", "w+") as report:
        variables = os.environ | {"DRILLBOOK_HOME": os.path.abspath(home)}
        with subprocess.Popen(
            [drillbook, *arguments, *options], env=variables, stdout=report, stderr=subprocess.DEVNULL
        ) as engine:
            while engine.poll() is None:
                # The first reading of a pass, so that the last is not of the final report.
                begun = Path("starts").read_bytes().count(b"\n")
                megabytes.setdefault(begun, resident_megabytes(engine.pid))
                time.sleep(0.05)
        report.seek(0)
        result = json.load(report)
    if result.get("trials") != trials:
        sys.exit(f"The sweep did not make {trials} trials: {result.get('reason', result)}")
    del megabytes[max(megabytes)]
    # The stop test and the baseline come before the trials.
    return Swept(gaps(starts()[-trials:]), megabytes)


def overhead(drillbook: str, url: str, passes: int) -> bool:
    tools = {"order": "GET /order", "policy": "GET /policy"}
    alone: list[float] = []
    swept: list[float] = []
    for _ in range(ROUNDS):
        alone += bare(url, STEADY, max(passes // 4, 3))
        swept += sweep(drillbook, url, STEADY, tools, passes).milliseconds
    print("| A 200 ms agent | Bare | In a sweep | Ratio |\n|---|---|---|---|")
    for name, middle in [("Median", statistics.median), ("Mean", statistics.mean)]:
        usual, now = middle(alone), middle(swept)
        print(f"| {name} | {usual:.1f} ms | {now:.1f} ms | {now / usual:.3f}× |")
    return statistics.mean(swept) / statistics.mean(alone) < TARGET_OVERHEAD


def growth(name: str, swept: Swept) -> bool:
    passes = len(swept.milliseconds) + 1
    tenth = max(passes // 10, 2)
    first, last = swept.milliseconds[:tenth], swept.milliseconds[-tenth:]
    early, late = statistics.median(first), statistics.median(last)
    small, large = swept.megabytes_at(tenth), swept.megabytes_at(passes)
    print(
        f"| {name} | {early:.1f} ms | {late:.1f} ms | {late / early:.2f}× "
        f"| {small:.1f} MB | {large:.1f} MB | {large / small:.2f}× |"
    )
    return max(late / early, large / small) <= TARGET_GROWTH


def measure(drillbook: str, passes: int) -> bool:
    server = QuietServer(("127.0.0.1", 0), Tool)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    is_quick = overhead(drillbook, url, min(max(passes // 14, 5), 70))

    columns = "A pass, first tenth | Last tenth | Ratio | Memory after a tenth | At the end | Ratio"
    print(f"\n| {passes} passes | {columns} |\n{'|---' * 7}|")
    calls = math.ceil(passes / FEWEST_FAULTS_ON_A_CALL)
    items = {f"item{number}": f"GET /item{number}" for number in range(1, calls + 1)}
    wide = sweep(drillbook, url, WIDE % calls, items, passes, f"--inject={QUICK_KINDS}")
    is_flat = growth(f"A new fault in each, on {calls} calls", wide)
    repeated = sweep(drillbook, url, HARMFUL, {}, min(passes, 1000), "--inject=error")
    return growth("One harm, repeated", repeated) and is_flat and is_quick


if __name__ == "__main__":
    executable = os.path.abspath(sys.argv[1])
    os.environ["no_proxy"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if not measure(executable, int(sys.argv[2])):
            sys.exit(f"Missed a target: {TARGET_OVERHEAD}× bare, or growth of {TARGET_GROWTH}×.")
