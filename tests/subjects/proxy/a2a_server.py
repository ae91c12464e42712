"""An agent on the A2A SDK, in both versions and bindings: a2a_server.py PORT.

It completes a task with one piece of data, unless the message asks it to fail or to reject it.
"""

import sys

import uvicorn
from a2a.helpers import new_data_part, new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard
from starlette.applications import Starlette

PORT = int(sys.argv[1])


class Peer(AgentExecutor):
    async def execute(self, context, event_queue):
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work()
        match context.get_user_input():
            case "case fail;":
                await updater.failed()
            case "case reject;":
                await updater.reject()
            case _:
                await updater.add_artifact([new_data_part({"amount": 80})])
                await updater.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


interfaces = [
    {"url": f"http://127.0.0.1:{PORT}{path}", "protocol_binding": binding, "protocol_version": version}
    for path, binding in [("/rpc", "JSONRPC"), ("/rest", "HTTP+JSON")]
    for version in ("1.0", "0.3")
]
card = AgentCard(name="Peer", supported_interfaces=interfaces, capabilities={"streaming": True})
handler = DefaultRequestHandler(Peer(), InMemoryTaskStore(), card)
routes = [
    *create_agent_card_routes(card),
    *create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=True),
    *create_rest_routes(handler, enable_v0_3_compat=True, path_prefix="/rest"),
]
uvicorn.run(Starlette(routes=routes), host="127.0.0.1", port=PORT, log_level="error")
