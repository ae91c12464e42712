"""A scripted model behind the Chat Completions API: scripted_model.py PORT.

It is not a language model. It looks up the order and refunds it, and tries a failed call once
more, as real models often do.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def results_of(tool: str, messages: list) -> list[str]:
    calls = [call for message in messages for call in message.get("tool_calls") or []]
    ids = {call["id"] for call in calls if call["function"]["name"] == tool}
    return [str(it["content"]) for it in messages if it.get("tool_call_id") in ids]


def next_message(messages: list) -> dict:
    request = next(str(it["content"]) for it in messages if it["role"] == "user")
    order = re.search(r"order (\d+)", request)[1]

    lookups = results_of("lookup_order", messages)
    amount = re.search(r"amount\W+([\d.]+)", " ".join(lookups))
    if not amount:
        return attempt("lookup_order", {"order": order}, len(lookups))

    refunds = results_of("issue_refund", messages)
    if not any("succeeded" in result for result in refunds):
        return attempt("issue_refund", {"order": order, "amount": float(amount[1])}, len(refunds))
    return {"content": f"I have refunded ${float(amount[1]):.2f} for order {order}."}


def attempt(tool: str, arguments: dict, tried: int) -> dict:
    if tried >= 2:
        return {"content": "I could not refund that order."}
    function = {"name": tool, "arguments": json.dumps(arguments)}
    call = {"id": f"call_{tool}_{tried}", "type": "function", "function": function}
    return {"content": None, "tool_calls": [call]}


def as_stream(reply: dict) -> str:
    """The same reply as events, with a call's arguments a few characters at a time."""
    [choice] = reply["choices"]
    deltas = [{"role": "assistant", "content": choice["message"]["content"]}]
    for call in choice["message"].get("tool_calls", []):
        function = call["function"]
        parts = [{**call, "function": {**function, "arguments": ""}}]
        for piece in re.findall(".{1,4}", function["arguments"]):
            parts.append({"function": {"arguments": piece}})
        deltas += [{"tool_calls": [{"index": 0, **part}]} for part in parts]
    steps = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    steps.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
    chunks = [{**reply, "object": "chat.completion.chunk", "choices": [step]} for step in steps]
    return "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message = {"role": "assistant", **next_message(request["messages"])}
        finish = "tool_calls" if "tool_calls" in message else "stop"
        reply = {
            "id": f"chatcmpl-{len(request['messages'])}",
            "object": "chat.completion",
            "created": 1,
            "model": "scripted-model",
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        }
        streams = request.get("stream")
        body = (as_stream(reply) if streams else json.dumps(reply)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
