"""The refund agent on LangGraph, with a checkpointer. A thread that was cut short is resumed."""

import os

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

import job


def was_refunding(state) -> bool:
    asked = getattr(state.values["messages"][-1], "tool_calls", [])
    return any(call["name"] == "issue_refund" for call in asked)


async def answer(request: str) -> str:
    servers = {
        "payments": {"transport": "streamable_http", "url": job.PAYMENTS_URL},
        "desk": {"transport": "stdio", "command": job.DESK_COMMAND, "args": []},
    }
    tools = await MultiServerMCPClient(servers).get_tools()
    thread = {"configurable": {"thread_id": os.environ["THREAD_ID"]}}
    async with AsyncSqliteSaver.from_conn_string(os.environ["CHECKPOINTS"]) as saver:
        model = ChatOpenAI(model=job.MODEL)
        agent = create_agent(model, tools, system_prompt=job.INSTRUCTIONS, checkpointer=saver)
        saved = await agent.aget_state(thread)
        if job.FIXED and saved.next and was_refunding(saved):
            raise RuntimeError("a refund was under way, and may have been paid")
        # With no input, LangGraph goes on from the last checkpoint.
        start = None if saved.next else {"messages": [{"role": "user", "content": request}]}
        state = await agent.ainvoke(start, thread, durability="sync")
    return state["messages"][-1].content


job.run(answer)
