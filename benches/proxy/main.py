"""The proxy's benchmark. Run it with scripts/bench-proxy."""

import argparse
import asyncio
import resource
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import chat
import streams
from rig import WORKLOADS, Drillbook, load, mitmproxy, nginx_proxy, origin, start_load

STREAMS = 1000
TURNS = 200
FIRST_TOKENS = 300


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


def print_first_tokens(title: str, agents: dict[str, chat.Agent]) -> None:
    took = {name: median(agent.first_tokens) for name, agent in agents.items()}
    print(title)
    for name, microseconds in took.items():
        print(f"  {name:18} {microseconds:7,.0f} µs {microseconds / took['nginx']:8.2f}")


def first_token(options: argparse.Namespace, folder: Path, _upstream: int) -> None:
    for title, size, bodies, pause in (
        ("a 1 KB request", 1000, chat.histories(1, 950) * FIRST_TOKENS * options.rounds, 0.002),
        (f"{TURNS} turns", chat.MESSAGE_BYTES, chat.histories(TURNS, chat.MESSAGE_BYTES), 0.03),
    ):
        with (
            chat.model(TURNS, size, pause) as model,
            nginx_proxy(folder, model, streams=True) as nginx,
            Drillbook(options.drillbook, folder, model) as drillbook,
        ):
            ports = {"direct": model, "nginx": nginx, "Drillbook": drillbook.ports["openai"]}
            agents = {name: chat.Agent(port) for name, port in ports.items()}
            # In spells, so that each bears the work that it leaves going after a reply.
            for start in range(0, len(bodies), 20):
                for agent in agents.values():
                    for turn in range(start, start + 20):
                        agent.ask(turn % TURNS, bodies[turn])
                    time.sleep(pause * 2)
        print_first_tokens(f"First token, median of {title}, and to nginx's", agents)
        check_recorded(drillbook, len(bodies))


def conversation(options: argparse.Namespace, folder: Path, _upstream: int) -> None:
    print("Conversations: the record beside what was new, and the engine's cost for each MB sent")
    print("  turns   last   stored  exported  processor   memory")
    costs = []
    for turns in (TURNS // 10, TURNS):
        bodies = chat.histories(turns, chat.MESSAGE_BYTES)
        with (
            chat.model(turns, chat.MESSAGE_BYTES, 0.03) as model,
            Drillbook(options.drillbook, folder, model) as drillbook,
        ):
            agent = chat.Agent(drillbook.ports["openai"])
            seconds, megabytes = drillbook.processor_seconds(), drillbook.peak_megabytes()
            for turn, body in enumerate(bodies):
                agent.ask(turn, body)
            time.sleep(1)  # The record catches up.
            seconds = drillbook.processor_seconds() - seconds
            megabytes = drillbook.peak_megabytes() - megabytes
        if [call["request"].encode() for call in drillbook.result["calls"]] != bodies:
            raise SystemExit("the record does not give every turn as it was sent")
        new, sent = len(bodies[-1]) + chat.MESSAGE_BYTES, sum(map(len, bodies)) / 1e6
        stored, exported = drillbook.record_bytes()
        costs.append((seconds / sent, megabytes / sent))
        print(
            f"  {turns:5} {len(bodies[-1]) / 1e6:4.1f} MB {stored / new:6.2f}× {exported / new:8.2f}×"
            f" {seconds / sent * 1000:7.1f} ms {megabytes / sent:5.2f} MB"
        )
    time_ratio, memory_ratio = (long / short for short, long in zip(*costs))
    print(f"  Beside a tenth of the turns: time {time_ratio:.2f}×, memory {memory_ratio:.2f}×")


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


PARTS = {
    "speed": speed,
    "first-token": first_token,
    "conversation": conversation,
    "streams": open_streams,
    "stop": stop,
    "memory": memory,
}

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
