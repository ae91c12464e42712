"""A long-running agent: each POST is a task, which makes one refund.

    service_agent.py start|stop ADDRESS

PAY is the payment tool's address. POST /later answers at once, and GET /done gives its result.
"""

import os
import signal
import sys
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

command, (host, port) = sys.argv[1], sys.argv[2].split(":")
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
results = []


def work(order):
    try:
        direct.open(os.environ["PAY"] + "/refunds", b"")
        results.append(f"refunded {order}")
    except OSError:
        results.append(f"could not refund {order}")


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, text=""):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.answer(404 if self.path == "/done" and not results else 200, "".join(results))

    def do_POST(self):
        order = self.rfile.read(int(self.headers["content-length"])).decode()
        results.clear()
        if self.path == "/later":
            threading.Timer(0.3, work, [order]).start()
            return self.answer(202)
        work(order)
        self.answer(200, results[-1])

    def do_DELETE(self):
        os._exit(0)

    def log_message(self, *_):
        pass


with open("commands", "a") as log:
    print(command, file=log)
if command == "stop":
    try:
        direct.open(urllib.request.Request(f"http://{host}:{port}", method="DELETE"))
    except OSError:
        pass
else:
    server = ThreadingHTTPServer((host, int(port)), Handler)
    if os.fork() == 0:
        os.setsid()
        # A test that fails must not leave it running for long.
        signal.alarm(120)
        server.serve_forever()
