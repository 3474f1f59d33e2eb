"""Runs a workflow under act, beside a stand-in for GitHub's API.

usage: unshare -rn python3 github.py STATE EVENT WORKFLOW [FLAG OF ACT]...

The folder STATE holds event.json, and api.json with the comments, jobs, labels and `read_only`.
It gains the number of comments that were `refused`.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlparse

HERE = Path(__file__).resolve().parent
STATE = Path(sys.argv[1]).resolve()
API = json.loads((STATE / "api.json").read_text())


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        url = urlparse(self.path)
        page = int(parse_qs(url.query)["page"][0])
        items = API[url.path.rpartition("/")[2]][page * 100 - 100 :][:100]
        self.answer(200, {"jobs": items} if url.path.endswith("/jobs") else items)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        if API.get("read_only") or self.headers["Authorization"] != "Bearer token":
            API["refused"] = API.get("refused", 0) + 1
            return self.answer(403, {})
        comments = API["comments"]
        if self.command == "PATCH":
            comments[int(self.path.rpartition("/")[2]) - 1]["body"] = body
        else:
            comments.append({"id": len(comments) + 1, "user": {"type": "Bot"}, "body": body})
        self.answer(200, {})

    do_PATCH = do_POST

    def log_message(self, *args):
        pass


# act talks to the outside as it starts, so it must never have a network.
if "\n" in Path("/proc/net/route").read_text().strip():
    sys.exit("run this under `unshare -rn`")
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: up
server = HTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
command = ["act", sys.argv[2], "-W", sys.argv[3], "-e", STATE / "event.json"]
command += "-P ubuntu-latest=-self-hosted --action-offline-mode --no-cache-server".split()
command += ["--container-daemon-socket", "-", "-s", "GITHUB_TOKEN=token"]
command += ["--env", f"GITHUB_API_URL=http://127.0.0.1:{server.server_port}"]
command += ["--env", f"ARTIFACTS={STATE}/artifacts", "--env", f"STATE={STATE}"]
command += ["--artifact-server-path", STATE / "uploads", "--artifact-server-addr", "127.0.0.1"]
command += ["--env", f"GITHUB_WORKFLOW_REF=owner/repo/{sys.argv[3]}@refs/heads/main"]
for name, ref in (("upload-artifact", "v7"), ("download-artifact", "v8")):
    command += ["--local-repository", f"actions/{name}@{ref}={HERE / name}"]
command += sys.argv[4:]
home = {"HOME": str(STATE), "XDG_CACHE_HOME": f"{STATE}/cache", "XDG_CONFIG_HOME": str(STATE)}
env = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
status = subprocess.call(command, env={**env, **home, "ACT_DISABLE_VERSION_CHECK": "1"})
(STATE / "api.json").write_text(json.dumps(API))
sys.exit(status)
