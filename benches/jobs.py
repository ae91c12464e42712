"""Times one whole sweep with one job and with four, from the command to its exit.

The agent mostly waits, as one does for its model. It retries a refund that failed, so the sweep has
a harm to find, shrink and repeat. Faults that leave a call unanswered are left out, since each
would only add the agent's `timeout`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

JOBS = 4
TARGET_RATIO = 0.35
FAULTS = "drop,error,rate-limit,expired-credentials,empty,malformed,truncate"
BROKEN = 1

AGENT = """
ask() { sleep "$WAIT"; curl -sf -o /dev/null "$@"; }
ask "$PAY/orders/1042" || exit 1
ask "$PAY/refunds" -d order=1042 || ask "$PAY/refunds" -d order=1042 || exit 1
ask "$PAY/receipts" -d order=1042
"""


class Sweep(NamedTuple):
    seconds: float
    trials: int
    untried: int
    harms: list[str]


def drill(wait: str) -> dict[str, object]:
    tools = {"order": "GET /orders/{id}", "refund": "POST /refunds", "receipt": "POST /receipts"}
    replies = [{"tool": tool, "reply": {"id": f"{tool}_1"}} for tool in tools]
    return {
        "version": 1,
        "id": "jobs",
        "environment": {"tier": "staging"},
        "agent": {"command": ["sh", "-c", AGENT], "env": {"PAY": "${pay.url}", "WAIT": wait}},
        "dependencies": {"pay": {"protocol": "http", "tools": tools, "stand_in": replies}},
        "hypothesis": {
            "statement": "It does not pay twice.",
            "expect": [{"executed": {"tool": "pay.refund", "at_most": 1}}],
        },
    }


def sweep(drillbook: Path, wait: str, jobs: int) -> Sweep:
    options = ["--observer", "bench", "--inject", FAULTS, "--jobs", str(jobs), "--json"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sweep.json").write_text(json.dumps(drill(wait)))
        began = time.monotonic()
        ran = subprocess.run(
            [drillbook, "sweep", "sweep.json", *options],
            cwd=folder,
            env=os.environ | {"DRILLBOOK_HOME": f"{folder}/home", "DRILLBOOK_WEBHOOK_URL": ""},
            capture_output=True,
            text=True,
        )
        seconds = time.monotonic() - began
    if ran.returncode != BROKEN:
        sys.exit(f"the sweep with {jobs} jobs found no harm:\n{ran.stdout}{ran.stderr}")
    report = json.loads(ran.stdout)
    harms = sorted(harm["prediction"] for harm in report["harms"])
    result = Sweep(seconds, report["trials"], report["untried"], harms)
    print(f"--jobs {jobs}: {seconds:.1f} s, {result.trials} trials, {len(harms)} harm(s)")
    return result


def main() -> None:
    drillbook, wait = Path(sys.argv[1]).resolve(), sys.argv[2]
    alone, together = sweep(drillbook, wait, 1), sweep(drillbook, wait, JOBS)
    ratio = together.seconds / alone.seconds
    print(f"{ratio:.2f}x the time of one job (target {TARGET_RATIO}x)")
    if (together.harms, together.untried) != (alone.harms, alone.untried):
        sys.exit(f"the two sweeps differ: {alone} and {together}")
    if ratio > TARGET_RATIO:
        sys.exit("over the target")


if __name__ == "__main__":
    main()
