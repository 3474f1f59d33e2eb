"""Runs a workflow under act, beside a stand-in for GitHub's API.

usage: unshare -rn python3 github.py STATE EVENT WORKFLOW [FLAG OF ACT]...

The folder STATE holds event.json, and api.json with the comments, jobs, labels and `read_only`.
It gains the number of comments that were `refused`. Its folder `earlier` may hold the artifacts of
an earlier run, as act keeps them.
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlparse

from offline import act, start_loopback

HERE = Path(__file__).resolve().parent
STATE = Path(sys.argv[1]).resolve()
API = json.loads((STATE / "api.json").read_text())


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def do_GET(self):
        url = urlparse(self.path)
        earlier = sorted((STATE / "earlier").rglob("*.zip"))
        if url.path.endswith("/runs"):
            return self.answer(200, {"workflow_runs": [{"id": 1}]})
        if url.path.endswith("/artifacts"):
            listed = [{"id": at, "name": file.parent.name} for at, file in enumerate(earlier)]
            return self.answer(200, {"artifacts": listed})
        if url.path.endswith("/zip"):
            return self.answer(200, earlier[int(url.path.split("/")[-2])].read_bytes())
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


start_loopback()
server = HTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
arguments = [sys.argv[2], "-W", sys.argv[3], "-s", "GITHUB_TOKEN=token"]
arguments += ["--artifact-server-path", STATE / "uploads", "--artifact-server-addr", "127.0.0.1"]
for name, ref in (("upload-artifact", "v7"), ("download-artifact", "v8")):
    arguments += ["--local-repository", f"actions/{name}@{ref}={HERE / name}"]
variables = {
    "GITHUB_API_URL": f"http://127.0.0.1:{server.server_port}",
    "GITHUB_WORKFLOW_REF": f"owner/repo/{sys.argv[3]}@refs/heads/main",
    "ARTIFACTS": STATE / "artifacts",
}
status = act(STATE, arguments + sys.argv[4:], variables)
(STATE / "api.json").write_text(json.dumps(API))
sys.exit(status)
