"""Asks counting_server.py until it has two answers, and writes them to seen.json."""

import json
import sys
import time
from pathlib import Path
from urllib.request import urlopen

counts = []
while len(counts) < 2:
    try:
        counts.append(json.load(urlopen(json.loads(sys.argv[1]))))
    except OSError:
        time.sleep(0.2)
Path("seen.json").write_text(json.dumps(counts))
