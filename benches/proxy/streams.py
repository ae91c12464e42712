"""Holds many model streams open at once."""

import asyncio
import json
import socket

EVENTS = 20
DELTA = json.dumps({"choices": [{"index": 0, "delta": {"content": "A few more words. "}}]})
REQUEST = b"POST /v1/chat/completions HTTP/1.1\r\nHost: it\r\nContent-Length: 15\r\n\r\n"
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"


def listener():
    return socket.create_server(("127.0.0.1", 0), backlog=4096)


async def hold_open(upstream, port, count):
    """No stream goes past its first event until all have had theirs. Returns how many end whole."""
    all_open = asyncio.Barrier(count + 1)
    released = asyncio.Event()

    async def serve(reader, writer):
        if await reader.read(4096):
            writer.write(HEAD + f"data: {DELTA}\n\n".encode())
            await released.wait()
            writer.write((f"data: {DELTA}\n\n" * (EVENTS - 1) + "data: [DONE]\n\n").encode())
            await writer.drain()
        writer.close()

    async def ask():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(REQUEST + b'{"stream":true}')
        stream = await reader.readuntil(b"words")
        await all_open.wait()
        stream += await reader.readuntil(b"[DONE]")
        writer.close()
        return stream.count(b"words") == EVENTS

    async with await asyncio.start_server(serve, sock=upstream, backlog=4096), asyncio.timeout(60):
        streams = asyncio.gather(*(ask() for _ in range(count)))
        await all_open.wait()
        released.set()
        return sum(await streams)
