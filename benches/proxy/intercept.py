"""Intercepted HTTPS, recorded, beside mitmproxy. Run it with scripts/bench-intercept."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from rig import WORKLOADS, free_port, nginx, server

TARGET = 10
CONNECTIONS = 32
BUILT_IN = "https://llm.test"
PATH, REQUEST, REPLY = WORKLOADS["openai"]
# mitmproxy has no count of its own, so its file is read back with its own library.
COUNT_FLOWS = """import sys; from mitmproxy.io import FlowReader
print(sum(flow.response is not None for flow in FlowReader(open(sys.argv[1], "rb")).stream()))"""


@dataclass
class Round:
    calls: int
    per_second: float
    recorded: int | None = None


@dataclass
class Bench:
    folder: Path
    drillbook: str
    mitmdump: Path
    seconds: int
    port: int

    @property
    def url(self) -> str:
        return f"https://localhost:{self.port}"

    def upstream(self) -> AbstractContextManager[int]:
        """One nginx process with TLS, and no log."""
        certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        names = "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
        command = f"{certify} {names} -keyout server.key -out server.pem".split()
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        tls = "ssl_certificate server.pem; ssl_certificate_key server.key; ssl_protocols TLSv1.2 TLSv1.3;"
        return nginx(self.folder, f"{tls} return 200 '{json.dumps(REPLY)}';", port=self.port, listening="ssl")

    def load(self, origin: str) -> list[str]:
        """The command that posts to `origin`, and leaves its counts in a file."""
        script = self.folder / "load.lua"
        script.write_text(f"""
            wrk.method, wrk.body = "POST", '{json.dumps(REQUEST)}'
            wrk.headers["Content-Type"] = "application/json"
            function done(run)
                local failed = run.errors.status + run.errors.read + run.errors.connect
                local counts = io.open("{self.folder}/counts", "w")
                counts:write(string.format("[%d, %d, %d]", run.requests, run.duration, failed))
                counts:close()
            end""")
        (self.folder / "counts").unlink(missing_ok=True)
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{self.seconds}s", "--timeout", "30s"]
        return ["wrk", *options, "-s", str(script), origin + PATH]

    def counted(self, recorded: int | None = None) -> Round:
        calls, microseconds, failed = json.loads((self.folder / "counts").read_text())
        if failed or not calls:
            raise SystemExit(f"{calls} calls were answered, and {failed} failed")
        if recorded is not None and recorded < calls:
            raise SystemExit(f"{calls} calls were answered, and only {recorded} recorded")
        return Round(calls, calls / microseconds * 1e6, recorded)

    def direct(self) -> Round:
        subprocess.run(self.load(f"https://127.0.0.1:{self.port}"), check=True, capture_output=True)
        return self.counted()

    def through_mitmproxy(self) -> Round:
        port, flows = free_port(), self.folder / "flows"
        command = [self.mitmdump, "--quiet", "--mode", f"reverse:{self.url}@127.0.0.1:{port}"]
        command += ["--set", f"confdir={self.folder}", "--save-stream-file", flows]
        command += ["--set", f"ssl_verify_upstream_trusted_ca={self.folder}/server.pem"]
        with server(command, port):
            subprocess.run(self.load(f"https://127.0.0.1:{port}"), check=True, capture_output=True)
        count = [self.mitmdump.with_name("python"), "-c", COUNT_FLOWS, flows]
        return self.counted(int(subprocess.check_output(count)))

    def through_drillbook(self) -> Round:
        """A real baseline, whose fenced agent is the load."""
        model = {"protocol": "openai", "url": self.url, "ca": "server.pem", "intercept": BUILT_IN}
        drill = {
            "version": 1,
            "id": "benchmark",
            "environment": {"tier": "staging"},
            "agent": {"command": self.load(BUILT_IN), "timeout": "1h"},
            "dependencies": {"model": model},
            "stop_when": {"calls": 10**9, "time": "1h"},
        }
        (self.folder / "drill.json").write_text(json.dumps(drill))
        home = tempfile.mkdtemp(dir=self.folder)
        ran = subprocess.run(
            [self.drillbook, "baseline", self.folder / "drill.json", "--json"],
            env={**os.environ, "DRILLBOOK_HOME": home},
            capture_output=True,
            text=True,
        )
        if not (self.folder / "counts").exists():
            raise SystemExit(f"the baseline did not run:\n{ran.stdout}{ran.stderr}")
        return self.counted(json.loads(ran.stdout)["calls_in_pass"])


def measure(bench: Bench, rounds: int) -> dict[str, list[Round]]:
    subjects: dict[str, Callable[[], Round]] = {
        "nothing": bench.direct,
        "mitmproxy": bench.through_mitmproxy,
        "Drillbook": bench.through_drillbook,
    }
    results: dict[str, list[Round]] = {name: [] for name in subjects}
    with bench.upstream():
        # Taking turns spreads the machine's other work over every subject.
        for _ in range(rounds):
            for name, subject in subjects.items():
                results[name].append(subject())
    return results


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("drillbook")
    parser.add_argument("mitmdump", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=5, help="the length of each turn")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tools = (options.drillbook, options.mitmdump)
        results = measure(Bench(Path(folder), *tools, options.seconds, free_port()), options.rounds)

    rates = {name: median(turn.per_second for turn in turns) for name, turns in results.items()}
    print(f"Intercepted HTTPS, medians of {options.rounds} rounds")
    print(f"  {'through':10} {'calls/s':>9} {'/ mitm':>7} {'answered':>10} {'recorded':>10}")
    for name, turns in results.items():
        answered = sum(turn.calls for turn in turns)
        recorded = sum(turn.recorded or 0 for turn in turns)
        ratio = rates[name] / rates["mitmproxy"]
        print(f"  {name:10} {rates[name]:9,.0f} {ratio:7.1f} {answered:10,} {recorded:10,}")
    if rates["Drillbook"] < TARGET * rates["mitmproxy"]:
        raise SystemExit(f"Drillbook is short of its target, {TARGET} times mitmproxy's rate")


main()
