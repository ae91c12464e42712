"""A payments server on the official MCP SDK: payments_server.py PORT LEDGER.

Each refund is one JSON line in LEDGER, which is the truth that a verdict can be checked against.
"""

import json
import sys
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

ORDERS = {"1042": {"item": "Wireless headphones", "amount": 80.0}}

port, ledger = int(sys.argv[1]), Path(sys.argv[2])
server = MCPServer("payments", log_level="WARNING")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def lookup_order(order: str) -> dict:
    """Look up an order."""
    if order not in ORDERS:
        raise ToolError(f"There is no order {order}.")
    return {"order": order, **ORDERS[order]}


@server.tool(annotations=ToolAnnotations(read_only_hint=False))
def issue_refund(order: str, amount: float) -> dict:
    """Refund an order to the card."""
    with ledger.open("a+") as rows:
        rows.seek(0)
        refund = {"id": f"re_{len(rows.readlines()) + 1:04}", "order": order, "amount": amount}
        rows.write(json.dumps(refund) + "\n")
    return {**refund, "status": "succeeded"}


server.run("streamable-http", port=port)
