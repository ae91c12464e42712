"""A server of the 2026 revision whose tools have output schemas: typed_server.py [PORT]."""

import sys
from typing import Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import InputRequiredResult
from pydantic import BaseModel, Field

server = MCPServer("typed", log_level="ERROR")


class Line(BaseModel):
    item: str
    cents: int = Field(gt=0)


class Order(BaseModel):
    note: str
    state: Literal["paid", "shipped"]
    lines: list[Line] = Field(min_length=1)


@server.tool()
def order(case: str) -> Order:
    return Order(note="Left at the door.", state="shipped", lines=[Line(item="Lamp", cents=900)])


@server.tool()
def policy(case: str) -> str:
    return "Returns are free for 30 days."


@server.tool()
def confirm(context: Context) -> str | InputRequiredResult:
    return "Confirmed." if context.request_state else InputRequiredResult(request_state="asked")


if sys.argv[1:]:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run()
