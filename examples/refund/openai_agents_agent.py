"""The refund agent on the OpenAI Agents SDK."""

from agents import Agent, Runner, set_default_openai_api, set_tracing_disabled
from agents.mcp import MCPServerStdio, MCPServerStreamableHttp

import job

set_tracing_disabled(True)
set_default_openai_api("chat_completions")


class StrictServer(MCPServerStreamableHttp):
    """Raises on an error result, which the SDK would pass to the model as ordinary text."""

    async def call_tool(self, tool_name, arguments, meta=None):
        result = await super().call_tool(tool_name, arguments, meta)
        if result.is_error:
            raise RuntimeError(f"{tool_name} failed")
        return result


async def answer(request: str) -> str:
    if job.FIXED:
        payments = StrictServer({"url": job.PAYMENTS_URL}, failure_error_function=None)
    else:
        payments = MCPServerStreamableHttp({"url": job.PAYMENTS_URL})
    desk = MCPServerStdio(
        {"command": job.DESK_COMMAND}, client_session_timeout_seconds=job.DESK_START_SECONDS
    )
    async with payments, desk:
        agent = Agent(
            name="refunds",
            instructions=job.INSTRUCTIONS,
            model=job.MODEL,
            mcp_servers=[payments, desk],
        )
        if not job.STREAMS:
            return (await Runner.run(agent, request)).final_output
        result = Runner.run_streamed(agent, request)
        async for _ in result.stream_events():
            pass
        return result.final_output


job.run(answer)
