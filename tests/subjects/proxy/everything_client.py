"""Tours server-everything with the Python SDK."""

import asyncio

from anyio import BrokenResourceError
from connect import connect, outcome, visit_each


async def try_everything(client):
    call = lambda name, **arguments: outcome(client.call_tool(name, arguments))
    seen = {"version": client.protocol_version}
    seen["echo"] = await call("echo", message='naïve "text"\n 🎲')
    seen["tools"] = await outcome(client.list_tools())
    seen["parallel"] = await asyncio.gather(*(call("get-sum", a=a, b=10) for a in (1, 2, 3)))
    seen["image"] = await call("get-tiny-image")
    seen["structured"] = await call("get-structured-content", location="Chicago")
    seen["unknown"] = await call("no-such-tool")
    seen["sampling"] = await call("trigger-sampling-request", prompt="hello")
    seen["elicitation"] = await call("trigger-elicitation-request")

    # The operation takes ten minutes, so its progress can only have been passed on unbuffered.
    async def on_progress(progress, total, _message):
        seen.setdefault("progress", [progress, total])
        operation.cancel()

    long = {"duration": 600, "steps": 6000}
    operation = asyncio.create_task(
        client.call_tool("trigger-long-running-operation", long, progress_callback=on_progress)
    )
    await asyncio.wait([operation])

    seen["prompt"] = await outcome(client.get_prompt("simple-prompt"))
    seen["missing"] = await outcome(client.get_prompt("no-such-prompt"))
    return seen


async def tour(endpoint):
    seen = None
    try:
        async with connect(endpoint) as client:
            seen = await try_everything(client)
    except* BrokenResourceError:
        # The server goes on reporting progress after the cancellation, and the SDK's SSE client
        # raises if a message arrives as it closes, with or without a proxy.
        if seen is None:
            raise
    return seen


visit_each(tour)
