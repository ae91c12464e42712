"""The servers of the proxy's benchmark, all on loopback, and the load on them."""

import json
import os
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

TEXT = "The order shipped on Monday and should arrive within three working days. " * 12
QUESTION = "Where is order 1042?"

# For each protocol: the path, the request, and a reply of about 1 KB.
WORKLOADS = {
    "http": ("/orders", {"question": QUESTION}, {"order": 1042, "status": TEXT}),
    "openai": (
        "/v1/chat/completions",
        {"model": "m", "messages": [{"role": "user", "content": QUESTION}]},
        {
            "object": "chat.completion",
            "choices": [{"index": 0, "message": {"role": "assistant", "content": TEXT}}],
            "usage": {"prompt_tokens": 9, "completion_tokens": 180},
        },
    ),
    "mcp": (
        "/mcp",
        {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": "search", "arguments": {"question": QUESTION}},
        },
        {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": TEXT}]}},
    ),
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(is_ready, process):
    deadline = time.monotonic() + 60
    while not is_ready():
        if process.poll() is not None or time.monotonic() > deadline:
            raise SystemExit(f"{process.args[0]} did not come up")
        time.sleep(0.02)


@contextmanager
def server(command, port):
    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(is_listening, process)
            yield port
        finally:
            process.terminate()


def nginx(folder, locations, upstream="", port=None, listening=""):
    """One process, with no log."""
    port = port or free_port()
    temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    config = folder / f"nginx-{port}.conf"
    config.write_text(f"""
        daemon off; master_process off; pid {config}.pid; error_log stderr crit;
        events {{ worker_connections 1000; }}
        http {{
            access_log off; keepalive_requests 100000000; default_type application/json;
            {" ".join(f"{kind}_temp_path {folder};" for kind in temporary)}
            {upstream}
            server {{ listen 127.0.0.1:{port} {listening}; {locations} }}
        }}""")
    return server(["nginx", "-e", "stderr", "-c", config], port)


def origin(folder):
    replies = WORKLOADS.values()
    locations = (f"location {path} {{ return 200 '{json.dumps(it)}'; }}" for path, _, it in replies)
    return nginx(folder, " ".join(locations))


def nginx_proxy(folder, port, streams=False):
    pool = f"upstream it {{ server 127.0.0.1:{port}; keepalive 64; keepalive_requests 100000000; }}"
    relay = 'proxy_pass http://it; proxy_http_version 1.1; proxy_set_header Connection "";'
    # As in front of a model: streams are not held back, and no request goes by way of a file.
    relay += " proxy_buffering off; client_max_body_size 8m; client_body_buffer_size 2m;" * streams
    return nginx(folder, f"location / {{ {relay} }}", pool)


def mitmproxy(mitmdump, folder, upstream):
    port = free_port()
    mode = f"reverse:http://127.0.0.1:{upstream}@127.0.0.1:{port}"
    options = ["--set", f"confdir={folder}", "--save-stream-file", folder / "flows"]
    return server([mitmdump, "--quiet", "--mode", mode, *options], port)


class Drillbook:
    """A real baseline, with the whole record behind it, whose agent waits until it is told to end."""

    def __init__(self, executable, folder, upstream):
        self.executable, self.folder = executable, folder / f"drill-{time.monotonic_ns()}"
        self.folder.mkdir()
        self.env = {**os.environ, "DRILLBOOK_HOME": str(self.folder / "home")}
        agent = 'echo "$@" > new; mv new addresses; while [ ! -e done ]; do sleep 0.2; done'
        addresses = [f"${{{name}.address}}" for name in WORKLOADS]
        url = f"http://127.0.0.1:{upstream}"
        drill = {
            "version": 1,
            "id": "benchmark",
            "environment": {"tier": "staging"},
            "agent": {"command": ["sh", "-c", agent, "sh", *addresses], "timeout": "1h"},
            "dependencies": {name: {"protocol": name, "url": url} for name in WORKLOADS},
            "stop_when": {"calls": 10**9, "time": "1h"},
        }
        (self.folder / "drill.yaml").write_text(json.dumps(drill, indent=2))

    def __enter__(self):
        command = [self.executable, "baseline", self.folder / "drill.yaml", "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, env=self.env, **pipes)
        wait_for((self.folder / "addresses").exists, self.process)
        addresses = (self.folder / "addresses").read_text().split()
        self.ports = {name: int(it.rsplit(":", 1)[1]) for name, it in zip(WORKLOADS, addresses)}
        return self

    def __exit__(self, *_):
        (self.folder / "done").touch()
        self.result = json.loads(self.process.communicate()[0])

    def abort(self):
        subprocess.run([self.executable, "abort"], env=self.env, capture_output=True, check=True)

    def processor_seconds(self) -> float:
        """Of all its threads. This is the id that `clock_getcpuclockid` gives on Linux."""
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def record_bytes(self) -> tuple[int, int]:
        """Once it has ended: the size of its database, and of an export of that."""
        stored = sum(file.stat().st_size for file in (self.folder / "home").glob("*.db*"))
        export = self.folder / "export.jsonl"
        for command in (["export", "--out", export], ["verify", export]):
            subprocess.run([self.executable, *command], env=self.env, capture_output=True, check=True)
        return stored, export.stat().st_size

    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024


def start_load(folder, port, protocol, connections, seconds):
    path, request, _ = WORKLOADS[protocol]
    script = folder / f"{protocol}.lua"
    script.write_text(f"""
        wrk.method, wrk.body = "POST", '{json.dumps(request)}'
        wrk.headers["Content-Type"] = "application/json"
        function done(run, latency)
            local failed = run.errors.status + run.errors.read + run.errors.connect
            io.stderr:write(string.format("[%d, %d, %d, %d]",
                run.requests, run.duration, latency:percentile(50), failed))
        end""")
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "-s", script]
    command = ["wrk", *options, f"http://127.0.0.1:{port}{path}"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def load(*arguments):
    """Returns the calls made, the calls a second, and the median latency in microseconds."""
    calls, microseconds, median, failed = json.loads(start_load(*arguments).communicate()[1])
    if failed or not calls:
        raise SystemExit(f"{calls} calls were answered, and {failed} failed")
    return calls, calls / microseconds * 1e6, median
