"""Loads the hooks under the import system's own file name.

Coverage tools, tracebacks and warnings all pass over code of that name, so the job never sees them.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, Iterable

PARTS = ("channel", "bytecode", "slot", "monitor", "audit", "bookkeeping", "hooks")
HERE = os.path.dirname(__file__)
# A copy, so that a job that mocks a built-in does not mock ours.
BUILTINS = dict(vars(sys.modules["builtins"]))
loaded: "Dict[str, Any]" = {}


def load(parts: "Iterable[str]") -> "Any":
    """Returns the last."""
    modules, path = set(sys.modules), sys.path[:]
    # The job may have a module that is named like a standard one, so what we import is forgotten.
    standard = os.path.dirname(os.__file__)
    sys.path[:] = [standard, standard + "/lib-dynload"] + [p for p in path if p.endswith("dynload")]
    try:
        sys.modules.update(loaded)
        for part in parts:
            name = "whittle_" + part
            module = loaded[name] = sys.modules[name] = type(sys)(name)
            vars(module)["__builtins__"] = BUILTINS
            with open("%s/%s.py" % (HERE, name), encoding="utf-8") as source:
                text = source.read()
            exec(compile(text, "<frozen importlib._bootstrap_external>", "exec"), vars(module))
    finally:
        sys.path[:] = [entry for entry in path if entry != HERE]
        sys.path_importer_cache.pop(HERE, None)
        for name in set(sys.modules) - modules:
            del sys.modules[name]
    return module


def start() -> "Any":
    plan = None
    try:
        module = load(PARTS)
        if os.path.exists(HERE + "/plan"):
            with open(HERE + "/plan", encoding="utf-8", errors="surrogateescape") as file:
                plan = file.read()
    except Exception:  # with no hooks, every file that Python opens counts as read
        return None
    finally:
        os.access("\1whittles", 0)
    module.start(plan, load)
    return module


def step_aside() -> None:
    """Runs the job's own sitecustomize, if it has one."""
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
        sys.modules["sitecustomize"] = ours


hooks = start()
step_aside()
if hooks is not None:
    hooks.await_script()
