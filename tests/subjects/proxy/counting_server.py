"""Replies with how many requests this process has served: counting_server.py PORT.

It speaks HTTP/1.0, where only the end of the connection marks the end of a reply.
"""

import itertools
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

served = itertools.count(1)


class Counter(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"%d" % next(served))


HTTPServer(("127.0.0.1", int(sys.argv[1])), Counter).serve_forever()
