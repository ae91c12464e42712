"""Sends each case by each interface of an agent's card, streamed and not: a2a_client.py URL CASES.

What the SDK made of it all goes to seen.json.
"""

import asyncio
import json
import sys
from pathlib import Path

import httpx
from a2a.client import A2ACardResolver, ClientConfig, create_client
from a2a.helpers import get_data_parts, get_text_parts, new_text_message
from a2a.types import AgentCard, Role, SendMessageRequest, TaskState


async def ask(client, case):
    request = SendMessageRequest(message=new_text_message(f"case {case};", role=Role.ROLE_USER))
    state, parts = None, []
    try:
        async for event in client.send_message(request):
            for artifact in [*event.task.artifacts, event.artifact_update.artifact]:
                parts += artifact.parts
            for status in (event.task.status, event.status_update.status):
                parts += status.message.parts
                state = status.state or state
    except Exception as error:
        return {"raised": f"{type(error).__name__}: {error}"}
    return {"state": TaskState.Name(state), "said": get_text_parts(parts) + get_data_parts(parts)}


async def tour(url, cases):
    seen = {}
    async with httpx.AsyncClient(timeout=60) as http:
        card = await A2ACardResolver(http, url).get_agent_card()
        for interface in card.supported_interfaces:
            binding = interface.protocol_binding
            narrowed = AgentCard(supported_interfaces=[interface], capabilities=card.capabilities)
            for is_stream in (False, True):
                config = ClientConfig(
                    streaming=is_stream, httpx_client=http, supported_protocol_bindings=[binding]
                )
                client = await create_client(narrowed, config)
                way = f"{binding} {interface.protocol_version} {'stream' if is_stream else 'whole'}"
                seen[way] = {case: await ask(client, case) for case in cases}
    return seen


seen = asyncio.run(tour(json.loads(sys.argv[1]), json.loads(sys.argv[2])))
Path("seen.json").write_text(json.dumps(seen))
