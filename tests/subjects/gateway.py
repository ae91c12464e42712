"""A company's outgoing proxy, and behind it a server that asks for a client certificate.

It prints its port, notes each request in `seen`, and ends when its input closes.
"""

import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile="client.pem")
context.load_cert_chain("server.pem", "server.key")
context.verify_mode = ssl.CERT_REQUIRED


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        Handler(context.wrap_socket(self.connection, server_side=True), self.client_address, self.server)

    def do_GET(self):
        with open("seen", "a") as seen:
            print(self.path, self.headers["Host"], self.headers["Cookie"], file=seen)
        self.send_response(200)
        self.send_header("Set-Cookie", "session=1; Secure; Domain=pay.test")
        self.send_header("Content-Length", "0")
        self.end_headers()


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
