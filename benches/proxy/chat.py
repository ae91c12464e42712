"""A model that streams its answers, and an agent that sends it the whole history each turn.

Both use bare blocking sockets, so that they add as little as Python can to what is measured.
"""

import json
import multiprocessing
import random
import re
import socket
import string
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

MESSAGE_BYTES = 2_500
EVENTS = 50
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
END = b"0\r\n\r\n"


@cache
def prose(seed: str, size: int) -> str:
    """Random words compress less than real ones, so the record's size is not flattered."""
    chance, text = random.Random(seed), ""
    while len(text) < size:
        word = "".join(chance.choices(string.ascii_lowercase, k=chance.randint(5, 9)))
        text += word + chance.choices([" ", ", ", ".\n", '" '], [30, 4, 2, 1])[0]
    return text[:size]


def chunk(data: str) -> bytes:
    event = f"data: {data}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(event), event)


@cache
def stream(turn: int, size: int) -> tuple[bytes, bytes]:
    """The head with the first event, and the rest."""
    answer, step = prose(f"answer {turn}", size), MESSAGE_BYTES // EVENTS
    deltas = [{"index": 0, "delta": {"content": answer[at : at + step]}} for at in range(0, size, step)]
    first, *rest = (chunk(json.dumps({"choices": [delta]})) for delta in deltas)
    return HEAD + first, b"".join(rest) + chunk("[DONE]") + END


def answer_each(connection: socket.socket, size: int, pause: float) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    buffer = bytearray(1 << 21)
    while count := connection.recv_into(buffer):
        head = re.search(rb"(?is)turn=(\d+).*?content-length: (\d+).*?\r\n\r\n", buffer[:512])
        if not head:
            raise SystemExit("the head of a request came in pieces")
        left = head.end() + int(head[2]) - count
        while left > 0:
            left -= connection.recv_into(buffer) or left
        first, rest = stream(int(head[1]), size)
        connection.sendall(first)
        time.sleep(pause)
        connection.sendall(rest)


def serve(listener: socket.socket, size: int, pause: float) -> None:
    while True:
        connection, _ = listener.accept()
        threading.Thread(target=answer_each, args=(connection, size, pause), daemon=True).start()


@contextmanager
def model(turns: int, size: int, pause: float) -> Iterator[int]:
    """Sends the first token at once and the rest after `pause` seconds. Yields its port."""
    for turn in range(turns):
        stream(turn, size)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.get_context("fork").Process(target=serve, args=(listener, size, pause))
        process.start()
        try:
            yield listener.getsockname()[1]
        finally:
            process.kill()
            process.join()


def histories(turns: int, size: int) -> list[bytes]:
    """The body of each turn's request."""
    messages, bodies = [], []
    for turn in range(turns):
        messages.append({"role": "user", "content": prose(f"question {turn}", size)})
        bodies.append(json.dumps({"model": "m", "messages": messages, "stream": True}).encode())
        messages.append({"role": "assistant", "content": prose(f"answer {turn}", size)})
    return bodies


@dataclass
class Agent:
    port: int
    first_tokens: list[float] = field(default_factory=list)
    """Microseconds from the start of each request."""

    def __post_init__(self) -> None:
        self.connection = socket.create_connection(("127.0.0.1", self.port))
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def ask(self, turn: int, body: bytes) -> None:
        request = (
            f"POST /v1/chat/completions?turn={turn} HTTP/1.1\r\nHost: model.test\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        ).encode() + body
        reply, began = b"", time.perf_counter_ns()
        self.connection.sendall(request)
        while b"data: " not in reply:
            reply += self.more()
        self.first_tokens.append((time.perf_counter_ns() - began) / 1000)
        while not reply.endswith(b"\r\n" + END):
            reply += self.more()

    def more(self) -> bytes:
        if bytes_read := self.connection.recv(65536):
            return bytes_read
        raise SystemExit("a stream broke off")
