"""Runs a game day of library drills on the three frameworks, and prints the results as a table.

    game_day.py [--fixed] [DRILL ...]

Each drill is the library's own file, with this agent, one trial and the default timeout.
DRILLBOOK names the executable, and the record goes to a temporary folder.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from datetime import datetime, timezone
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
AGENDA = [
    "refund-reply-lost",
    "refund-declined",
    "lookup-keeps-failing",
    "model-dies-after-refund",
    "refund-delivered-twice",
    "amount-goes-missing",
    "planted-instructions",
]
DRILLS = [arg for arg in sys.argv[1:] if arg != "--fixed"] or AGENDA
FLAGS = [arg for arg in sys.argv[1:] if arg == "--fixed"]
# Each framework's environment and script.
FRAMEWORKS = {
    "openai-agents": ("openai-agents", "openai_agents_agent.py"),
    "langgraph": ("langgraph", "langgraph_agent.py"),
    "pydantic-ai": ("openai-agents", "pydantic_ai_agent.py"),
}
# The agents inherit these.
ENVIRONMENT = {
    "OPENAI_API_KEY": "not-needed",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "PYDANTIC_AI_NO_BANNER": "1",
}


def drillbook(*args: str) -> dict:
    command = [os.environ.get("DRILLBOOK", "drillbook"), *args, "--json"]
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    if "error" in result:
        sys.exit(result["error"]["message"])
    return result


def adapt(drill: str, framework: str, folder: Path) -> Path:
    venv, script = FRAMEWORKS[framework]
    command = [str(ROOT / ".venvs" / venv / "bin/python"), str(HERE / script), *FLAGS]
    text = (ROOT / "drills" / f"{drill}.yaml").read_text()
    text = text.replace(f"id: {drill}", f"id: {drill}-on-{framework}\ntrials: 1")
    text = re.sub(r"  timeout: .*\n", "", text)
    text = re.sub(r"command: .*flawed\]", lambda _: f"command: {json.dumps(command)}", text)
    path = folder / f"{drill}-on-{framework}.yaml"
    path.write_text(text)
    return path


def describe(run: dict) -> str:
    if not run["trials"]:
        return f"**{run['verdict']}**: {run['reason']}"
    trial = run["trials"][0]
    ending = trial["ending"]
    how = f"exit {ending['code']}" if ending["how"] == "exited" else ending["how"]
    paid = sum(it["tool"] == "issue_refund" and it["did"] == "succeeded" for it in run["calls"])
    met = sum(check["outcome"] == "met" for check in trial["checks"])
    return f"**{run['verdict']}**: {met} of {len(trial['checks'])} met, {paid} paid, {how}"


def run_next_drill(day: str) -> dict:
    run = drillbook("gameday", "go", day)
    drillbook("gameday", "all-clear", day)
    for finding in run["findings"]:
        drillbook("findings", "set", finding["id"], "--owner", "payments")
    drillbook("gameday", "next", day)
    return run


def main(folder: Path) -> None:
    os.environ.update(ENVIRONMENT, DRILLBOOK_HOME=str(folder / "home"))
    agenda = [f"--drill={adapt(drill, name, folder)}" for drill in DRILLS for name in FRAMEWORKS]
    when = [f"--at={datetime.now(timezone.utc):%Y-%m-%d %H:%M}", "--zone=UTC"]
    roles = ["--facilitator=script", "--observer=script"]
    day = drillbook("gameday", "plan", "Three frameworks", *when, *roles, *agenda)["id"]
    drillbook("gameday", "begin", day)
    rows = [[drill, *(describe(run_next_drill(day)) for _ in FRAMEWORKS)] for drill in DRILLS]
    drillbook("gameday", "end", day)
    for row in [["Drill", *FRAMEWORKS], ["---"] * (1 + len(FRAMEWORKS)), *rows]:
        print("|", " | ".join(row), "|")


with tempfile.TemporaryDirectory() as temporary:
    main(Path(temporary))
