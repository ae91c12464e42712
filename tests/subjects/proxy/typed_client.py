"""Calls typed_server.py once for each case that the second argument lists."""

import json
import sys

from connect import connect, outcome, visit_each


async def tour(endpoint):
    async with connect(endpoint) as client:
        seen = {"version": client.protocol_version, "tools": await outcome(client.list_tools())}
        seen["confirm"] = await outcome(client.call_tool("confirm"))
        for case in json.loads(sys.argv[2]):
            seen[case] = {
                tool: await outcome(client.call_tool(tool, {"case": case}))
                for tool in ("order", "policy")
            }
        return seen


visit_each(tour)
