"""The refund agent on Pydantic AI."""

from collections.abc import AsyncIterable

from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIChatModel

import job


async def drain(_context: object, events: AsyncIterable[object]) -> None:
    async for _ in events:
        pass


async def answer(request: str) -> str:
    fix = {"tool_error_behavior": "error", "read_timeout": job.TOOL_DEADLINE_SECONDS}
    payments = MCPToolset(job.PAYMENTS_URL, **(fix if job.FIXED else {}))
    desk = MCPToolset(
        StdioTransport(job.DESK_COMMAND, [], keep_alive=False), init_timeout=job.DESK_START_SECONDS
    )
    agent = Agent(
        OpenAIChatModel(job.MODEL), instructions=job.INSTRUCTIONS, toolsets=[payments, desk]
    )
    async with agent:
        handler = drain if job.STREAMS else None
        return (await agent.run(request, event_stream_handler=handler)).output


job.run(answer)
