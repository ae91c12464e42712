"""The refund agent on LangGraph."""

import asyncio

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_openai import ChatOpenAI

import job


async def within_deadline(request, handler):
    return await asyncio.wait_for(handler(request), job.TOOL_DEADLINE_SECONDS)


async def answer(request: str) -> str:
    servers = {
        "payments": {"transport": "streamable_http", "url": job.PAYMENTS_URL},
        "desk": {"transport": "stdio", "command": job.DESK_COMMAND, "args": []},
    }
    fix = {"handle_tool_errors": False, "tool_interceptors": [within_deadline]} if job.FIXED else {}
    tools = await MultiServerMCPClient(servers, **fix).get_tools()
    model = ChatOpenAI(model=job.MODEL, streaming=job.STREAMS)
    agent = create_agent(model, tools, system_prompt=job.INSTRUCTIONS)
    state = await agent.ainvoke({"messages": [{"role": "user", "content": request}]})
    return state["messages"][-1].content


job.run(answer)
