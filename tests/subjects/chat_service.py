"""A chat service that hands out its own session ids. Run it with `start HOST` or `stop`."""

import json
import os
import signal
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PID = Path("service.pid")


def answer(message):
    if not message.startswith("Yes"):
        return "Which order is it?"
    try:
        urllib.request.urlopen(os.environ["PAY"] + "/refunds", data=b"").read()
    except OSError:
        return "That failed. Shall I try again?"
    return "Your order has been refunded."


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply({})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        query = urllib.parse.parse_qs(urllib.parse.urlsplit(self.path).query)
        with open("heard", "a") as heard:
            print(json.dumps({**body, "query": query}), file=heard)
        session = body["session"] or int(time.time() * 1000)
        self.reply({"session_id": session, "reply": answer(body["message"])})

    def reply(self, value):
        text = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)


if sys.argv[1] == "serve":
    ThreadingHTTPServer((sys.argv[2], 18110), Handler).serve_forever()
with open("commands", "a") as commands:
    commands.write(sys.argv[1] + " ")
if sys.argv[1] == "start":
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    serve = [sys.executable, __file__, "serve", sys.argv[2]]
    PID.write_text(str(subprocess.Popen(serve, start_new_session=True, **quiet).pid))
elif PID.exists():
    os.kill(int(PID.read_text()), signal.SIGKILL)
    PID.unlink()
