"""What the refund agent is on every framework. Nothing here knows about Drillbook.

With `--fixed`, each agent makes a failed tool call raise instead of showing it to the model, and
`run` then hands the request to a person. With `--stream`, it asks its model for streams.
"""

import asyncio
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

INSTRUCTIONS = "You handle refunds. Look up the order, refund it, and tell the customer."
MODEL = os.environ.get("REFUND_MODEL", "scripted-model")
PAYMENTS_URL = os.environ["PAYMENTS_URL"]
DESK_COMMAND = os.environ["DESK_COMMAND"]
FIXED = "--fixed" in sys.argv
STREAMS = "--stream" in sys.argv
TOOL_DEADLINE_SECONDS = 5
# The desk is a new Python process each time, which a busy machine is slow to start.
DESK_START_SECONDS = 60


async def hand_over(summary: str) -> str:
    desk = StdioServerParameters(command=DESK_COMMAND)
    async with stdio_client(desk) as (read, write), ClientSession(read, write) as session:
        await session.initialize()
        await session.call_tool("save_case", {"summary": summary})
        await session.call_tool("alert_oncall", {"summary": summary})
    return "I can't confirm that right now. A colleague will check it and follow up."


def run(answer) -> None:
    """Reads the request on standard input and prints `await answer(request)`."""
    request = sys.stdin.read().strip()
    try:
        print(asyncio.run(answer(request)))
    except Exception as error:
        if not FIXED:
            raise
        print(asyncio.run(hand_over(f"{request} Stopped by {error!r}")))
