"""Starts the hooks under the import system's own file name.

Coverage tools, tracebacks and warnings all pass over code of that name, so the job never sees them.
Nothing of this file runs again once the job has begun.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict


def start() -> "Any":
    here = os.path.dirname(__file__)
    # A copy, so that a job that mocks a built-in does not mock ours.
    names: "Dict[str, Any]" = {"HERE": here, "__builtins__": dict(vars(sys.modules["builtins"]))}
    plan = None
    try:
        with open(here + "/whittle_loader.py", encoding="utf-8") as source:
            exec(compile(source.read(), "<frozen importlib._bootstrap_external>", "exec"), names)
        protocol = names["load"](["protocol"])
        os.access(protocol.Word.MESSAGE_PREFIX + protocol.Command.PYTHON_STARTED, 0)
        module = names["load"](names["PARTS"])
        if os.path.exists(here + "/plan"):
            with open(here + "/plan", encoding="utf-8", errors="surrogateescape") as file:
                plan = file.read()
    except Exception:  # with no hooks, every file that Python opens counts as read
        return None
    module.start(plan, names["load"])
    return module


def run_own_sitecustomize() -> None:
    """Runs the job's own sitecustomize, if it has one."""
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
        sys.modules["sitecustomize"] = ours


hooks = start()
run_own_sitecustomize()
if hooks is not None:
    hooks.await_script()
