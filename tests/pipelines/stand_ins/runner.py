"""Plays GitHub's runner for one job, beside an artifact service, an API and a proxy.

usage: unshare -rn python3 runner.py STATE

STATE/job.json has the action's `command`, the job's `env`, and its `steps`: each has a `run`, and
may have `env` and `shell`. It may also have `faults`, with which the servers answer the first
requests whose paths hold a word: a status, or 0 to hang up. With `url`, that is how the action is
told to reach them. With `path`, the name of the checkout, the workspace is the folder above that.
STATE/_temp is never cleaned, and STATE/blobs holds the artifacts.
"""

import base64
import json
import os
import ssl
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlparse

from offline import start_loopback

STATE = Path(sys.argv[1]).resolve()
JOB = json.loads((STATE / "job.json").read_text())
BLOBS, TEMP = STATE / "blobs", STATE / "_temp"
URL = JOB.get("url", "http://127.0.0.1:80")


class Service(BaseHTTPRequestHandler):
    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "Retry-After": 0, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def serve(self):
        url = urlparse(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        for word, statuses in JOB.get("faults", {}).items():
            if word in self.path and statuses:
                status = statuses.pop(0)
                return self.answer(status) if status else None
        name = url.path.rpartition("/")[2]
        if url.path.startswith("/repos/"):
            print("api:", self.command, name, flush=True)
            return self.answer(200, b"[]")
        if self.command == "POST":
            blob = f"{URL}/moved/{json.loads(body).get('name')}?sig=1"
            listed = [{"name": file.name} for file in BLOBS.iterdir()]
            fields = {"signedUploadUrl": blob, "signedUrl": blob, "artifacts": listed}
            return self.answer(200, json.dumps(fields).encode())
        if self.command == "PUT":
            if "comp=blocklist" not in url.query:
                (BLOBS / name).write_bytes(body)
            return self.answer(201)
        if url.path.startswith("/moved/"):
            return self.answer(302, Location=f"/blob/{name}")
        return self.answer(200, (BLOBS / name).read_bytes())

    do_GET = do_POST = do_PUT = serve

    def log_message(self, *args):
        pass


class Proxy(Service):
    """It is its own destination, whatever host it is asked for."""

    def parse_request(self):
        if not super().parse_request():
            return False
        login = "Basic " + base64.b64encode(b"me:p@ss").decode()
        if self.headers["Proxy-Authorization"] != login:
            self.answer(407)
            return False
        return True

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(STATE / "cert.pem", STATE / "key.pem")
        with context.wrap_socket(self.connection, server_side=True) as inner:
            Service(inner, self.client_address, self.server)


def play(command, own):
    """Runs a step, and takes in what it adds to the job's environment."""
    files = {kind: TEMP / str(uuid.uuid4()) for kind in ("ENV", "PATH", "STATE")}
    for file in files.values():
        file.touch()
    named = {f"GITHUB_{kind}": str(file) for kind, file in files.items()}
    status = subprocess.call(command, env={**env, **named, **own})
    for prefix, kind in (("", "ENV"), ("STATE_", "STATE")):
        for line in files[kind].read_text().splitlines():
            name, value = line.split("=", 1)
            env[prefix + name] = value
    env["PATH"] = ":".join([*files["PATH"].read_text().splitlines(), env["PATH"]])
    return status


start_loopback()
for port, handler in ((80, Service), (3128, Proxy)):
    server = ThreadingHTTPServer(("127.0.0.1", port), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
BLOBS.mkdir(exist_ok=True)
TEMP.mkdir(exist_ok=True)
claims = base64.urlsafe_b64encode(b'{"scp": "Actions.Results:run:job"}').decode()
env = {
    **{name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")},
    "HOME": str(STATE),
    "RUNNER_TEMP": str(TEMP),
    "GITHUB_ACTIONS": "true",
    "GITHUB_API_URL": URL,
    "GITHUB_EVENT_NAME": "push",
    "GITHUB_EVENT_PATH": str(STATE / "event.json"),
    "GITHUB_OUTPUT": str(STATE / "outputs"),
    "GITHUB_REF_NAME": "main",
    "GITHUB_REPOSITORY": "owner/repo",
    "GITHUB_SHA": subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip(),
    "GITHUB_STEP_SUMMARY": os.devnull,
    "GITHUB_WORKFLOW_REF": "owner/repo/.github/workflows/ci.yml@refs/heads/main",
    "GITHUB_WORKSPACE": os.getcwd(),
    **JOB["env"],
}
action = ["node", Path(".whittle/github/action/index.mjs").resolve()]
inputs = {"INPUT_COMMAND": JOB["command"], "INPUT_STATUS": "success", "INPUT_COMMENT": "true"}
if "path" in JOB:
    os.chdir("..")
    env["GITHUB_WORKSPACE"], inputs["INPUT_PATH"] = os.getcwd(), JOB["path"]
inputs.update(ACTIONS_RUNTIME_TOKEN=f"x.{claims}.x", ACTIONS_RESULTS_URL=URL)
failed = play(action, inputs)
for step in JOB.get("steps", []):
    script = TEMP / f"{uuid.uuid4()}.sh"
    script.write_text(step["run"])
    failed = play([step.get("shell", "bash"), "-e", script], step.get("env", {})) or failed
sys.exit(play(action, inputs) or failed)
