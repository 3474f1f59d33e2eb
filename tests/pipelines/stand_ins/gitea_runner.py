"""Pushes HEAD to a real gitea, and plays the runner for the jobs that it schedules.

usage: unshare -rn python3 gitea_runner.py STATE BRANCH

A branch other than main gets a pull request. gitea keeps its data in the folder STATE between
calls. STATE/run.json gains the run's `jobs` and `artifacts`, and the pull request's `comments`.

gitea's own runner is not packaged. This one speaks its protocol, and has act run the steps.
"""

import base64
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import Request, urlopen

from offline import act, start_loopback

STATE = Path(sys.argv[1]).resolve()
HOME = STATE / "gitea"
URL = "http://127.0.0.1:3000"
PASSWORD = "only-for-tests"
SETTINGS = f"""
[server]
HTTP_ADDR = 127.0.0.1
ROOT_URL = {URL}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[repository]
ENABLE_PUSH_CREATE_USER = true
DEFAULT_PUSH_CREATE_PRIVATE = true
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
"""
# gitea refuses to run as root, which `unshare -r` makes of everybody. It writes git's global
# settings, so no variable of ours may tell it where those are.
GITEA = ["unshare", "--map-user=1000", "--map-group=1000"]
GITEA += ["env", "-i", f"PATH={os.environ['PATH']}", f"HOME={HOME}", "USER=git"]
GITEA += ["gitea", "--work-path", HOME, "--config", HOME / "app.ini"]


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options).strip()


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def request(path, body=None, headers=None):
    data = None if body is None else json.dumps(body).encode()
    headers = {"Content-Type": "application/json", **(headers or {})}
    with urlopen(Request(URL + path, data, headers), timeout=60) as answer:
        return json.load(answer)


def api(path, body=None):
    owner = {"Authorization": basic("owner", PASSWORD)}
    return request(f"/api/v1/repos/owner/repo/{path}", body, owner)


def git(authorization, *arguments, folder=None):
    output("git", "-c", f"http.extraheader=Authorization: {authorization}", *arguments, cwd=folder)


@contextlib.contextmanager
def serving():
    if not HOME.exists():
        HOME.mkdir()
        (HOME / "app.ini").write_text(SETTINGS)
        output(*GITEA, "migrate")
        user = f"--username owner --password {PASSWORD} --email owner@example.com"
        output(*GITEA, "admin", "user", "create", *user.split(), "--must-change-password=false")
    server = subprocess.Popen([*GITEA, "web"])
    try:
        while server.poll() is None:
            with contextlib.suppress(OSError):
                request("/api/healthz")
                break
            time.sleep(0.1)
        yield
    finally:
        server.terminate()
        server.wait()


class Runner:
    def __init__(self):
        self.identity = {}
        token = api("actions/runners/registration-token", {})["token"]
        me = self.call("Register", name="runner", token=token, labels=["ubuntu-latest"])["runner"]
        self.identity = {"x-runner-uuid": me["uuid"], "x-runner-token": me["token"]}

    def call(self, method, **body):
        return request(f"/api/actions/runner.v1.RunnerService/{method}", body, self.identity)

    def take_job(self):
        task = self.call("FetchTask").get("task")
        if not task:
            return time.sleep(0.2)
        done = perform(task)
        state = {"id": task["id"], "result": "RESULT_" + done["result"].upper()}
        self.call("UpdateTask", state=state, outputs=done.get("outputs") or {})


def workflow_of(task):
    """The task's one job, between jobs that replay its `needs` and one that notes its result."""
    job, needs = task["context"]["job"], task.get("needs", {})
    others = {
        name: {
            "if": json.dumps(need["result"] != "RESULT_SKIPPED"),
            "outputs": need.get("outputs", {}),
            "steps": [{"run": json.dumps(need["result"] == "RESULT_SUCCESS")}],
        }
        for name, need in needs.items()
    }
    note = {"run": 'printf %s "$NEEDS" > "$STATE/done.json"'}
    note["env"] = {"NEEDS": "${{ toJSON(needs) }}"}
    others["done"] = {"needs": [job], "if": "always()", "steps": [note]}
    text = base64.b64decode(task["workflowPayload"]).decode()
    start = re.search(r"^jobs:\n( +).*\n", text, re.MULTILINE)
    indent = start[1]
    lines = ["jobs:"]
    for name, other in others.items():
        lines.append(f"{indent}{name}: {json.dumps({'runs-on': 'ubuntu-latest', **other})}")
    lines += [f"{indent}{job}:", f"{indent * 2}needs: {json.dumps(list(needs))}", ""]
    return text[: start.start()] + "\n".join(lines) + text[start.end() :]


def perform(task):
    github = task["context"]
    (STATE / "event.json").write_text(json.dumps(github["event"]))
    (STATE / "job.yml").write_text(workflow_of(task))
    (STATE / "done.json").unlink(missing_ok=True)
    names = "api_url base_ref head_ref ref ref_name repository run_attempt run_id"
    variables = {f"GITHUB_{name.upper()}": github[name] for name in names.split()}
    variables |= {
        "GITHUB_SERVER_URL": URL,
        "GITHUB_WORKFLOW_REF": f"owner/repo/.github/workflows/{github['workflow']}@{github['ref']}",
        "ACTIONS_RESULTS_URL": URL,
        "ACTIONS_RUNTIME_TOKEN": github["gitea_runtime_token"],
    }
    # act copies this in place of actions/checkout. It is as shallow, and keeps no credentials.
    with tempfile.TemporaryDirectory(dir=STATE) as checkout:
        for step in (
            "init -q",
            f"remote add origin {URL}/owner/repo",
            f"fetch -q --depth 1 origin {github['sha']}",
            "checkout -q -b job FETCH_HEAD",
        ):
            git(basic("x-access-token", github["token"]), *step.split(), folder=checkout)
        secret = f"GITHUB_TOKEN={github['token']}"
        act(
            STATE,
            [github["event_name"], "-W", STATE / "job.yml", "-s", secret],
            variables,
            checkout,
        )
    return json.loads((STATE / "done.json").read_text())[github["job"]]


def conclusions(run):
    return {job["name"]: job.get("conclusion") for job in api(f"{run}/jobs")["jobs"]}


def build(branch):
    git(basic("owner", PASSWORD), "push", "-q", f"{URL}/owner/repo", f"HEAD:refs/heads/{branch}")
    proposal = branch != "main" and api("pulls", {"base": "main", "head": branch, "title": branch})
    runner = Runner()
    query = "actions/runs?head_sha=" + output("git", "rev-parse", "HEAD")
    while not (runs := api(query)["workflow_runs"]):
        time.sleep(0.2)
    run = f"actions/runs/{runs[0]['id']}"
    # gitea calls a run complete at its first failure, though a job may still be waiting for that.
    while not all(conclusions(run).values()):
        runner.take_job()
    return {
        "jobs": conclusions(run),
        "artifacts": [artifact["name"] for artifact in api(f"{run}/artifacts")["artifacts"]],
        "comments": api(f"issues/{proposal['number']}/comments") if proposal else [],
    }


start_loopback()
os.environ["GIT_TERMINAL_PROMPT"] = "0"
with serving():
    (STATE / "run.json").write_text(json.dumps(build(sys.argv[2])))
