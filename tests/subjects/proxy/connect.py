"""What the Python MCP clients share. An endpoint is a command as a list, or a url."""

import asyncio
import json
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, types
from mcp.client.sse import sse_client


async def sample(_context, _params):
    text = types.TextContent(type="text", text="sampled")
    return types.CreateMessageResult(role="assistant", model="scripted", content=text)


async def decline(_context, _params):
    return types.ElicitResult(action="decline")


def connect(endpoint, **options):
    if isinstance(endpoint, list):
        endpoint = StdioServerParameters(command=endpoint[0], args=endpoint[1:])
    elif endpoint.endswith("/sse"):
        endpoint = sse_client(endpoint)
    return Client(endpoint, sampling_callback=sample, elicitation_callback=decline, **options)


async def outcome(request):
    try:
        return (await request).model_dump(mode="json", by_alias=True, exclude_none=True)
    except Exception as error:
        return {"raised": type(error).__name__, "code": getattr(error, "code", None)}


def visit_each(tour):
    """Tours each endpoint that the first argument names, and writes what it saw to seen.json."""

    async def visit():
        endpoints = json.loads(sys.argv[1])
        seen = await asyncio.gather(*map(tour, endpoints.values()))
        Path("seen.json").write_text(json.dumps(dict(zip(endpoints, seen))))

    asyncio.run(visit())
