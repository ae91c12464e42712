"""A scripted model that speaks all three APIs: model_server.py PORT.

It always says one sentence and asks for one tool. Whole replies are gzipped; streams are chunked.
"""

import gzip
import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WORDS = ["Let me ", "look ", "that up."]
PIECES = ['{"ord', 'er": 1042}']
TEXT, ARGUMENTS = "".join(WORDS), "".join(PIECES)


def chat():
    head = {"id": "c", "created": 1, "model": "m"}
    usage = {"prompt_tokens": 30, "completion_tokens": 12, "total_tokens": 42}
    call = {"id": "t", "type": "function", "function": {"name": "lookup", "arguments": ARGUMENTS}}
    message = {"role": "assistant", "content": TEXT, "tool_calls": [call]}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls"}
    deltas = [
        {"role": "assistant"},
        *({"content": word} for word in WORDS),
        {"tool_calls": [{**call, "index": 0, "function": {"name": "lookup", "arguments": ""}}]},
        *({"tool_calls": [{"index": 0, "function": {"arguments": it}}]} for it in PIECES),
    ]
    choices = [{"index": 0, "delta": delta} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": "tool_calls"})
    chunks = [{"choices": [it]} for it in choices] + [{"choices": [], "usage": usage}]
    events = [json.dumps({**head, "object": "chat.completion.chunk", **it}) for it in chunks]
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [f"data: {event}\n\n" for event in [*events, "[DONE]"]]


def responses():
    part = {"type": "output_text", "text": TEXT, "annotations": []}
    message = {"type": "message", "id": "m", "role": "assistant", "content": [part]}
    call = {"type": "function_call", "id": "f", "call_id": "t", "name": "lookup"}
    whole = {"id": "r", "object": "response", "created_at": 1, "model": "m", "status": "completed"}
    whole["output"] = [message, {**call, "arguments": ARGUMENTS}]
    whole["usage"] = {"input_tokens": 30, "output_tokens": 12, "total_tokens": 42}
    in_text = {"output_index": 0, "content_index": 0, "item_id": "m"}
    in_call = {"output_index": 1, "item_id": "f"}
    events = [
        ("created", {"response": {**whole, "status": "in_progress", "output": []}}),
        ("output_item.added", {"output_index": 0, "item": {**message, "content": []}}),
        ("content_part.added", {**in_text, "part": {**part, "text": ""}}),
        *(("output_text.delta", {**in_text, "delta": word, "logprobs": []}) for word in WORDS),
        ("output_item.added", {"output_index": 1, "item": {**call, "arguments": ""}}),
        *(("function_call_arguments.delta", {**in_call, "delta": it}) for it in PIECES),
        ("completed", {"response": whole}),
    ]
    numbered = enumerate(events)
    return whole, [named(f"response.{kind}", sequence_number=n, **it) for n, (kind, it) in numbered]


def messages():
    call = {"type": "tool_use", "id": "t", "name": "lookup", "input": json.loads(ARGUMENTS)}
    whole = {"id": "m", "type": "message", "role": "assistant", "model": "m"}
    whole |= {"content": [{"type": "text", "text": TEXT}, call], "stop_reason": "tool_use"}
    whole["usage"] = {"input_tokens": 30, "output_tokens": 12}
    delta = lambda index, **delta: named("content_block_delta", index=index, delta=delta)
    return whole, [
        named("message_start", message={**whole, "content": [], "stop_reason": None}),
        named("content_block_start", index=0, content_block={"type": "text", "text": ""}),
        *(delta(0, type="text_delta", text=word) for word in WORDS),
        named("content_block_stop", index=0),
        named("ping"),
        named("content_block_start", index=1, content_block={**call, "input": {}}),
        *(delta(1, type="input_json_delta", partial_json=it) for it in PIECES),
        named("content_block_stop", index=1),
        named("message_delta", delta={"stop_reason": "tool_use"}, usage={"output_tokens": 12}),
        named("message_stop"),
    ]


def named(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        api = {"completions": chat, "responses": responses, "messages": messages}
        whole, events = api[self.path.rsplit("/", 1)[1]]()
        self.send_response(200)
        self.send_header("transfer-encoding", "chunked")
        if request.get("stream"):
            self.send_header("content-type", "text/event-stream")
            chunks = [event.encode() for event in events]
        else:
            self.send_header("content-type", "application/json")
            self.send_header("content-encoding", "gzip")
            chunks = [gzip.compress(json.dumps(whole).encode())]
        self.end_headers()
        for chunk in [*chunks, b""]:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Model).serve_forever()
