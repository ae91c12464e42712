"""A scripted model that speaks Gemini, Bedrock and Ollama: provider_server.py PORT.

It thinks, says one sentence and asks for one tool. Told the tool's result, it repeats the amount.
"""

import base64
import json
import re
import struct
import sys
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SIGNATURE = base64.b64encode(b"signed").decode()


def gemini(words, arguments):
    parts = [{"text": "Hm.", "thought": True}, *({"text": word} for word in words)]
    if arguments:
        call = {"name": "lookup", "args": arguments}
        parts.append({"functionCall": call, "thoughtSignature": SIGNATURE})
    usage = {"promptTokenCount": 30, "candidatesTokenCount": 10, "thoughtsTokenCount": 2}

    def reply(parts, **ending):
        candidate = {"content": {"role": "model", "parts": parts}, **ending}
        return {"candidates": [candidate], "usageMetadata": usage}

    chunks = [*(reply([part]) for part in parts[:-1]), reply(parts[-1:], finishReason="STOP")]
    events = [f"data: {json.dumps(chunk)}\r\n\r\n".encode() for chunk in chunks]
    return reply(parts, finishReason="STOP"), "text/event-stream", events


def frame(name, payload):
    fields = {":event-type": name, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    body = json.dumps({**payload, "p": "abcd"}).encode()
    message = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message += struct.pack(">I", zlib.crc32(message)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


def halves(arguments):
    text = json.dumps(arguments)
    return [text[:5], text[5:]]


def converse(words, arguments):
    def block(name, index, **fields):
        return frame(f"contentBlock{name}", {"contentBlockIndex": index, **fields})

    thought = {"text": "Hm.", "signature": SIGNATURE}
    content = [{"reasoningContent": {"reasoningText": thought}}, {"text": "".join(words)}]
    events = [
        frame("messageStart", {"role": "assistant"}),
        *(block("Delta", 0, delta={"reasoningContent": {key: thought[key]}}) for key in thought),
        block("Stop", 0),
        *(block("Delta", 1, delta={"text": word}) for word in words),
        block("Stop", 1),
    ]
    if arguments:
        call = {"toolUseId": "t", "name": "lookup"}
        content.append({"toolUse": {**call, "input": arguments}})
        events += [
            block("Start", 2, start={"toolUse": call}),
            *(block("Delta", 2, delta={"toolUse": {"input": half}}) for half in halves(arguments)),
            block("Stop", 2),
        ]
    stop = {"stopReason": "tool_use" if arguments else "end_turn"}
    usage = {"usage": {"inputTokens": 30, "outputTokens": 12, "totalTokens": 42}}
    events += [frame("messageStop", stop), frame("metadata", usage)]
    whole = {"output": {"message": {"role": "assistant", "content": content}}, **stop, **usage}
    return whole, "application/vnd.amazon.eventstream", events


def invoke(words, arguments):
    def chunk(kind, **fields):
        event = json.dumps({"type": kind, **fields}).encode()
        return frame("chunk", {"bytes": base64.b64encode(event).decode()})

    def block(index, start, *deltas):
        return [
            chunk("content_block_start", index=index, content_block=start),
            *(chunk("content_block_delta", index=index, delta=delta) for delta in deltas),
            chunk("content_block_stop", index=index),
        ]

    thought = {"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE}
    whole = {"type": "message", "role": "assistant", "content": []}
    whole["usage"] = {"input_tokens": 30, "output_tokens": 12}
    texts = ({"type": "text_delta", "text": word} for word in words)
    events = [chunk("message_start", message=whole), *block(0, thought)]
    events += block(1, {"type": "text", "text": ""}, *texts)
    whole["content"] = [thought, {"type": "text", "text": "".join(words)}]
    if arguments:
        call = {"type": "tool_use", "id": "t", "name": "lookup"}
        whole["content"].append({**call, "input": arguments})
        pieces = ({"type": "input_json_delta", "partial_json": half} for half in halves(arguments))
        events += block(2, {**call, "input": {}}, *pieces)
    stop = {"stop_reason": "tool_use" if arguments else "end_turn"}
    events += [chunk("message_delta", delta=stop, usage=whole["usage"]), chunk("message_stop")]
    return whole | stop, "application/vnd.amazon.eventstream", events


def ollama(words, arguments):
    def line(ending={"done": False}, **message):
        return {"model": "m", "message": {"role": "assistant", "content": "", **message}, **ending}

    done = {"done": True, "done_reason": "stop", "prompt_eval_count": 30, "eval_count": 12}
    call = {"id": "t", "function": {"name": "lookup", "arguments": arguments}}
    calls = {"tool_calls": [call]} if arguments else {}
    lines = [line(thinking="Hm."), *(line(content=word) for word in words), line(**calls), line(done)]
    whole = line(done, thinking="Hm.", content="".join(words), **calls)
    return whole, "application/x-ndjson", [f"{json.dumps(line)}\n".encode() for line in lines]


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = self.rfile.read(int(self.headers["content-length"])).decode()
        apis = {"Content": gemini, "/converse": converse, "/invoke": invoke, "/api/chat": ollama}
        api = next(api for sign, api in apis.items() if sign in self.path)
        if told := re.search(r"amount\W+(\d+)", request):
            whole, kind, chunks = api([f"The amount is {told[1]}."], None)
        else:
            order = 2077 if "case looping;" in request else 1042
            whole, kind, chunks = api(["Let me ", "look ", "that up."], {"order": order})
        if "stream" not in self.path and not json.loads(request).get("stream"):
            kind, chunks = "application/json", [json.dumps(whole).encode()]
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for chunk in [*chunks, b""]:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Model).serve_forever()
