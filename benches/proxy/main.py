"""The proxy's benchmark. Run it with scripts/bench-proxy."""

import argparse
import asyncio
import resource
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import streams
from rig import WORKLOADS, Drillbook, load, mitmproxy, nginx_proxy, origin, start_load

STREAMS = 1000


def check_recorded(drillbook, calls):
    recorded = drillbook.result["calls_in_pass"]
    print(f"  {calls:,} calls were answered; the record holds {recorded:,}")
    if recorded < calls:
        raise SystemExit("calls are missing from the record")


def speed(options, folder, upstream):
    latency, rate, through_drillbook = defaultdict(list), defaultdict(list), 0
    with (
        nginx_proxy(folder, upstream) as nginx,
        mitmproxy(options.mitmdump, folder, upstream) as recorder,
        Drillbook(options.drillbook, folder, upstream) as drillbook,
    ):
        peers = {"direct": upstream, "nginx": nginx, "mitmproxy": recorder}
        subjects = [(name, port, "openai") for name, port in peers.items()]
        subjects += [(f"Drillbook, {it}", drillbook.ports[it], it) for it in WORKLOADS]
        # Taking turns spreads the machine's other work over every subject.
        for _ in range(options.rounds):
            for name, port, protocol in subjects:
                alone = load(folder, port, protocol, 1, 1)
                # mitmproxy needs a while to get 32 connections going.
                together = load(folder, port, protocol, 32, 5 if name == "mitmproxy" else 1)
                latency[name].append(alone[2])
                rate[name].append(together[1])
                through_drillbook += 0 if name in peers else alone[0] + together[0]

    latency, rate = ({name: median(it[name]) for name in it} for it in (latency, rate))
    print(f"Speed, medians of {options.rounds} rounds")
    print(f"  {'':18} {'latency':>10} {'/ nginx':>8} {'calls/s':>9} {'/ nginx':>8} {'/ mitm':>7}")
    for name in latency:
        print(
            f"  {name:18} {latency[name]:7,} µs {latency[name] / latency['nginx']:8.2f}"
            f" {rate[name]:9,.0f} {rate[name] / rate['nginx']:8.2f}"
            f" {rate[name] / rate['mitmproxy']:7.1f}"
        )
    check_recorded(drillbook, through_drillbook)


def open_streams(options, folder, _upstream):
    upstream = streams.listener()
    with Drillbook(options.drillbook, folder, upstream.getsockname()[1]) as drillbook:
        # Only now, so that Drillbook starts with the usual limit on open files.
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        whole = asyncio.run(streams.hold_open(upstream, drillbook.ports["openai"], STREAMS))
        peak = drillbook.peak_megabytes()
    print(f"Streams: {whole:,} of {STREAMS:,}, all open at once, ended whole; peak {peak:.0f} MB")
    check_recorded(drillbook, STREAMS)


def stop(options, folder, upstream):
    took = defaultdict(list)
    for state in ("idle", "under load") * options.rounds:
        with Drillbook(options.drillbook, folder, upstream) as drillbook:
            is_loaded = state == "under load"
            wrk = is_loaded and start_load(folder, drillbook.ports["openai"], "openai", 32, 60)
            time.sleep(0.5)
            drillbook.abort()
            if wrk:
                wrk.kill()
                wrk.communicate()
        took[state].append(drillbook.result["stopped"]["took_ms"])
    print("Stop:", "; ".join(f"{median(it):.1f} ms {state}" for state, it in took.items()))


def memory(options, folder, upstream):
    print("Peak memory")
    calls = 0
    with Drillbook(options.drillbook, folder, upstream) as drillbook:
        for goal in (options.calls // 10, options.calls):
            while calls < goal:
                calls += load(folder, drillbook.ports["openai"], "openai", 32, 1)[0]
            print(f"  {drillbook.peak_megabytes():.0f} MB after {calls:,} calls")
    check_recorded(drillbook, calls)


PARTS = {"speed": speed, "streams": open_streams, "stop": stop, "memory": memory}

parser = argparse.ArgumentParser()
parser.add_argument("drillbook")
parser.add_argument("mitmdump")
parser.add_argument("--calls", type=int, default=100_000, help="the length of the memory run")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--only", choices=PARTS, action="append")
options = parser.parse_args()
for part in options.only or PARTS:
    with tempfile.TemporaryDirectory() as folder, origin(Path(folder)) as upstream:
        PARTS[part](options, Path(folder), upstream)
